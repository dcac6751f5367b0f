//! The extensions that `#extension` can enable.

use super::Version;

/// A set of extensions, with a bit for each row of [`TABLE`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Extensions(u16);

/// Each extension, and whether the vendor's compiler offers it.
///
/// A shader may test for the macro of one that it does not offer, and then expects a driver that serves it. So such a
/// macro is defined only once the shader has asked for the extension.
const TABLE: [(&str, bool); 16] = [
    ("GL_OES_standard_derivatives", true),
    ("GL_EXT_draw_buffers", false),
    ("GL_NV_draw_buffers", true),
    ("GL_ARB_draw_buffers", true),
    ("GL_NV_shader_framebuffer_fetch", true),
    ("GL_EXT_shader_framebuffer_fetch", false),
    ("GL_ARM_shader_framebuffer_fetch", false),
    ("GL_EXT_texture_array", true),
    ("GL_NV_texture_array", false),
    ("GL_OES_EGL_image_external", true),
    ("GL_OES_EGL_image_external_essl3", false),
    ("GL_EXT_shader_texture_lod", false),
    ("GL_EXT_shadow_samplers", false),
    ("GL_OES_texture_3D", false),
    ("GL_GOOGLE_include_directive", false),
    ("GL_GOOGLE_cpp_style_line_directive", false),
];

impl Extensions {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u16::MAX);
    pub const DERIVATIVES: Self = Self(1);
    pub const DRAW_BUFFERS: Self = Self(0b111 << 1);
    pub const NV_FETCH: Self = Self(1 << 4);
    pub const EXT_FETCH: Self = Self(1 << 5);
    pub const ARM_FETCH: Self = Self(1 << 6);
    pub const EXT_ARRAY: Self = Self(1 << 7);
    pub const NV_ARRAY: Self = Self(1 << 8);
    pub const EXTERNAL: Self = Self(0b11 << 9);
    pub const LOD: Self = Self(1 << 11);
    pub const SHADOW: Self = Self(1 << 12);
    pub const TEXTURE_3D: Self = Self(1 << 13);

    pub fn named(name: &str) -> Option<Self> {
        TABLE.iter().position(|row| row.0 == name).map(|bit| Self(1 << bit))
    }

    /// The names whose macros are defined from the start.
    pub fn predefined(version: Version) -> impl Iterator<Item = &'static str> {
        TABLE.iter().filter(move |row| row.1 && version == Version::Es100).map(|row| row.0)
    }

    fn rows(self) -> impl Iterator<Item = (&'static str, bool)> {
        TABLE.into_iter().enumerate().filter(move |(bit, _)| self.0 >> bit & 1 != 0).map(|(_, row)| row)
    }

    /// The first in the set, for a message.
    pub fn name(self) -> &'static str {
        self.rows().next().map_or("", |row| row.0)
    }

    /// The help for a shader that has enabled none of the set.
    pub fn advice(self) -> String {
        format!("add `#extension {} : enable`", self.name())
    }

    pub fn is_vendors(self) -> bool {
        self.rows().any(|row| row.1)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// What the `#extension` directives so far have asked for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Enabled {
    pub usable: Extensions,
    /// Those of `usable` whose use is a warning.
    pub warned: Extensions,
}
