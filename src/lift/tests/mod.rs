//! Tests of the lifter, which run its graphs in the IR interpreter.

mod corpus;
