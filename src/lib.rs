//! A SPIR-V compiler back end for AR20, the GPU of NVIDIA Tegra 2 and 3.
