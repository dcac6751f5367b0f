//! The forms in which `compile` and `build` write a program.

use ar20c::{Code, Compiler, Diagnostic, Error, Input, Options, Program, Stage};
use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Form {
    /// The program container
    Elf,
    /// One stage's bare code: AR20-BIN, or vertex instructions
    Bin,
    /// grate's assembly languages: a folder with vs.asm, fs.asm and lnk.asm
    Asm,
    /// A C header with the code, its tables and the host1x words that bind it
    C,
    /// One stage, compiled alone, in the vendor compiler's container
    Cgbin,
    /// One stage, compiled alone, as NVIDIA's driver takes it from glShaderBinary
    Stream,
    /// A C header with a struct for each uniform block
    Structs,
    /// The IR as text, for modules of any stage
    Ir,
}

/// One thing to write of a program.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub form: Form,
    /// For the forms that hold one stage.
    pub stage: Option<Stage>,
    /// The program's name in C.
    pub symbol: &'a str,
}

/// The bytes of each file, with its name if the form is a folder.
pub type Parts = Vec<(Option<&'static str>, Vec<u8>)>;

impl Form {
    /// Whether its stage is compiled as if it had no partner.
    pub fn is_compiled_alone(self) -> bool {
        matches!(self, Form::Cgbin | Form::Stream)
    }

    /// Whether a file of it holds the code of one stage.
    pub fn holds_one_stage(self) -> bool {
        self == Form::Bin || self.is_compiled_alone()
    }
}

impl Request<'_> {
    /// `options` with what the form needs of the code.
    pub fn options(&self, options: &Options) -> Options {
        let mut options = options.clone();
        options.whole_uniforms |= self.form == Form::Asm || self.form.is_compiled_alone();
        if self.form.is_compiled_alone() {
            options.stage = self.stage;
            options.fixed_varying = true;
        }
        options
    }

    /// The text of [`Form::Ir`], which needs no program.
    pub fn ir(
        &self,
        compiler: &mut Compiler,
        inputs: &[Input],
        options: &Options,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Parts, Error> {
        let lifted = compiler.ir(inputs, options)?;
        warnings.extend(lifted.warnings);
        let wanted = lifted.output.into_iter().filter(|&(stage, _)| self.stage.is_none_or(|it| it == stage));
        let texts: Vec<String> = wanted.map(|(_, text)| text).collect();
        if texts.is_empty() { Err(self.no_such_stage()) } else { Ok(vec![(None, texts.join("\n").into())]) }
    }

    /// Any other form, of a program that was compiled with [`Request::options`].
    pub fn render(
        &self,
        compiler: &mut Compiler,
        program: &Program,
        options: &Options,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Parts, Error> {
        let bytes = match self.form {
            Form::Elf => compiler.write_container(program),
            Form::Bin => self.bare_code(program).ok_or_else(|| self.no_such_stage())?,
            Form::C => program.to_c_header(self.symbol)?.into(),
            Form::Structs => ar20c::c_structs([(self.symbol, program)])?.into(),
            Form::Cgbin | Form::Stream => {
                let write = if self.form == Form::Cgbin { Program::to_cgbin } else { Program::to_stream };
                let written = write(program, options)?;
                warnings.extend(written.warnings);
                written.output
            }
            Form::Asm => {
                let texts = program.to_assembly(options)?;
                warnings.extend(texts.warnings);
                let texts = texts.output.into_iter();
                return Ok(texts.map(|(language, text)| (Some(language.file_name()), text.into())).collect());
            }
            Form::Ir => unreachable!("the IR is not made from a program"),
        };
        Ok(vec![(None, bytes)])
    }

    fn bare_code(&self, program: &Program) -> Option<Vec<u8>> {
        match self.stage {
            None => program.fragment_code().or_else(|| program.vertex_code()),
            Some(Stage::Vertex) => program.vertex_code(),
            Some(Stage::Fragment) => program.fragment_code(),
            Some(_) => None,
        }
    }

    fn no_such_stage(&self) -> Error {
        let stage = self.stage.map_or("", Stage::name);
        let message = format!("`--stage` asks for a {stage} shader, and no input is one");
        Diagnostic::error(Code::BadOption, message).into()
    }
}
