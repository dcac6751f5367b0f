//! `examples/game` under each build system: it gives the right words, and rebuilds just what a change touches.

use std::fs;
use std::path::{Path, PathBuf};

use ar20c::Program;
use ar20c::bind::{Binder, Channel};

use crate::sandbox::Sandbox;

const MESHES: [&str; 4] = ["mesh-day", "mesh-day-fog", "mesh-night", "mesh-night-fog"];
const SPRITES: [&str; 3] = ["sprite", "sprite-added", "sprite-opaque"];

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (name, path) = (entry.file_name(), entry.path());
        if !path.is_dir() {
            fs::write(to.join(name), fs::read(path).unwrap()).unwrap();
        } else if name != "build" && name != "target" {
            copy(&path, &to.join(name));
        }
    }
}

/// A copy of the example, so that nothing is written to the checkout.
struct Game(Sandbox);

impl Game {
    fn new() -> Self {
        let (game, root) = (Game(Sandbox::with("sprite")), Path::new(env!("CARGO_MANIFEST_DIR")));
        ["examples/game", "runtime"].iter().for_each(|folder| copy(&root.join(folder), &game.0.path(folder)));
        game
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path("examples/game").join(file)
    }

    fn edit(&self, file: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.path(file)).unwrap();
        assert!(text.contains(old), "{file} lacks {old}");
        fs::write(self.path(file), text.replace(old, new)).unwrap();
    }

    /// All that a command prints.
    fn run(&self, line: &str) -> String {
        let mut command = self.0.command(line);
        command.current_dir(self.path("")).env("AR20C", env!("CARGO_BIN_EXE_ar20c"));
        let output = command.env("CARGO_TARGET_DIR", env!("CARGO_TARGET_TMPDIR")).output().unwrap();
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{line}\n{printed}");
        printed
    }

    /// Checks that `build` builds just `variants`, and that after that it has nothing to do.
    fn builds(&self, build: &str, variants: &[&str]) {
        let printed = self.run(build);
        let built = printed.lines().filter_map(|line| line.rsplit("] ").next()?.strip_prefix("built "));
        assert_eq!(built.collect::<Vec<_>>(), variants, "{printed}");
        assert!(printed.contains(" up to date, 0 failed"), "{printed}");
        let again = self.run(build);
        assert!(!again.contains(" up to date, 0 failed"), "{again}");
    }

    fn follows_changes(&self, build: &str) {
        let foggy = ["mesh-day-fog", "mesh-night-fog"];
        self.edit("shaders/lib/fog.glsl", "-0.125", "-0.25");
        self.builds(build, &foggy);
        self.edit("shaders/lib/lamps.glsl", "vec3(0.125)", "vec3(0.25)");
        self.builds(build, &MESHES);
        self.edit("shaders/lib/fog.glsl", "fog", "fog");
        self.builds(build, &[]);
    }

    fn follows_a_renamed_include(&self, build: &str) {
        fs::rename(self.path("shaders/lib/fog.glsl"), self.path("shaders/lib/haze.glsl")).unwrap();
        self.edit("shaders/mesh.frag", "fog.glsl", "haze.glsl");
        self.builds(build, &MESHES);
    }

    /// Builds with `build`, and checks the words that `run` prints against the library's.
    fn check(&self, build: &str, run: &str) {
        self.builds(build, &[&MESHES[..], &SPRITES].concat());
        let printed = self.run(run);
        self.run("ar20c compile shaders/mesh.vert shaders/mesh.frag -I shaders/lib -D LAMPS=1 -D FOG -o one");
        let binder =
            Binder::new(&Program::from_container(&fs::read(self.path("one")).unwrap()).unwrap()).unwrap();
        let hex = |words: &[u32]| words.iter().map(|word| format!(" {word:08x}")).collect::<String>();
        let upload = binder.upload(&Default::default(), |scalar| {
            let values: &[f32] = match &*scalar.name {
                "transform" => &[1., 0., 0., 0., 0., 1., 0., 0., 0., 0., -1., -1., 0., 0., -2., 0.],
                "lamps[0].direction" => &[0., 1., 0.],
                "lamps[0].color" => &[1., 1., 0.75],
                _ => &[0.5, 0.5, 0.625],
            };
            Some(values[scalar.index as usize])
        });
        let (bind, upload) =
            (hex(&binder.bind(&mut Channel::new(None, 0)).words), hex(&upload.unwrap().words));
        assert!(
            printed.starts_with(&format!("mesh-day-fog bind:{bind}\nmesh-day-fog upload:{upload}\n")),
            "{printed}"
        );
        assert!(printed.contains("sprite-added upload:"));
        self.follows_changes(build);
    }
}

const RUN: &str = "./examples/game/build/game build/shaders.ar20a";

#[test]
#[ignore = "needs make and a C compiler"]
fn with_make() {
    let game = Game::new();
    game.check("make", RUN);
    game.follows_a_renamed_include("make");
}

#[test]
#[ignore = "needs ninja and a C compiler"]
fn with_ninja() {
    let game = Game::new();
    game.check("ninja", RUN);
    game.follows_a_renamed_include("ninja");
}

#[test]
#[ignore = "needs cmake, make, ninja and a C compiler"]
fn with_cmake() {
    for generator in ["", "-GNinja"] {
        let game = Game::new();
        game.run(&format!("cmake -B build {generator} -DAR20C={}", env!("CARGO_BIN_EXE_ar20c")));
        game.check("cmake --build build", RUN);
    }
}

#[test]
#[ignore = "needs cargo, and builds the library again"]
fn with_cargo() {
    let (game, root) = (Game::new(), env!("CARGO_MANIFEST_DIR"));
    game.edit("Cargo.toml", "../..", root);
    fs::copy(Path::new(root).join("Cargo.lock"), game.path("Cargo.lock")).unwrap();
    game.check("cargo build --offline -vv", "cargo run --offline --quiet");
    game.follows_a_renamed_include("cargo build --offline -vv");
}

#[test]
fn an_include_concerns_just_the_variants_that_read_it() {
    let game = Game::new();
    let build = "ar20c build -v --depfile d";
    assert!(game.run(build).contains("7 built"));
    let rules = fs::read_to_string(game.path("d")).unwrap();
    let readers = rules.lines().filter(|rule| rule.contains(" shaders/lib/fog.glsl"));
    let targets: Vec<&str> = readers.filter_map(|rule| rule.split(':').next()).collect();
    let bundles = "build/shaders.ar20a build/uniforms.h";
    assert_eq!(targets, [bundles, "build/mesh-day-fog.ar20", "build/mesh-night-fog.ar20"]);
    game.edit("shaders/lib/fog.glsl", "-0.125", "-0.25");
    assert!(game.run(build).starts_with("built mesh-day-fog\nbuilt mesh-night-fog\n2 built, 5 up to date"));

    let compile = "ar20c compile examples/game/shaders/mesh.frag -I examples/game/shaders/lib -D FOG";
    let stderr = game.0.stderr(2, &format!("{compile} -o examples/game/shaders/lib/fog.glsl"));
    assert!(stderr.contains("would replace an input"));
}

#[test]
fn a_folder_of_glsl_is_built_by_its_pairs() {
    let game = Game::new();
    game.run("ar20c build shaders --out out -I shaders/lib -D LAMPS=2");
    game.run("ar20c check shaders/sprite.vert shaders/sprite.frag");
    game.run("ar20c compile shaders/sprite.vert shaders/sprite.frag -o one");
    assert_eq!(fs::read(game.path("out/sprite.ar20")).unwrap(), fs::read(game.path("one")).unwrap());
    assert!(game.path("out/mesh.ar20").exists());
}
