//! Pipeline files against the options that they stand for.

use serde_json::{Value, json};

use super::*;
use crate::driver::{Compiler, Input};
use crate::model::fixed::InputFormat;
use crate::model::format::{LogicOp, SamplerFormat, TargetFormat};
use crate::model::options::Blend;
use crate::testing::testdata::files;

/// Where the fragment shader of `sprite` has its sampler.
const SPRITE_BINDING: u32 = 1;

/// Reads a file whose `GraphicsPipeline` is `pipeline`, and which draws to a target of `format`.
fn read_for(format: &str, pipeline: Value) -> Result<Options, String> {
    let file = json!({"GraphicsPipelineState": {
        "ShaderFileNames": [{"stage": 16, "filename": "f.spv"}, {"stage": "VK_SHADER_STAGE_VERTEX_BIT", "filename": "v.spv"}],
        "Renderpass2": {
            "pAttachments": [{"format": "VK_FORMAT_D24_UNORM_S8_UINT"}, {"format": format}],
            "pSubpasses": [{"pColorAttachments": [{"attachment": 1}, {"attachment": "VK_ATTACHMENT_UNUSED"}]}],
        },
        "GraphicsPipeline": pipeline,
    }});
    let text = format!("\u{feff}{file:#}").replace('\n', "\r\n");
    let pipeline =
        Pipeline::from_json("p.json", &text, &Options::default()).map_err(|error| error.to_string())?;
    assert_eq!(pipeline.modules, [(Stage::Vertex, "v.spv".into()), (Stage::Fragment, "f.spv".into())]);
    Ok(pipeline.options)
}

fn read(pipeline: Value) -> Result<Options, String> {
    read_for("VK_FORMAT_B8G8R8A8_UNORM", pipeline)
}

fn blended(source: &str, dynamic: Value) -> Value {
    json!({
        "pDynamicState": {"pDynamicStates": dynamic},
        "pColorBlendState": {"blendConstants": [0, 0.5, 1, 2], "pAttachments": [{
            "blendEnable": "VK_TRUE", "colorBlendOp": "VK_BLEND_OP_SUBTRACT", "alphaBlendOp": 0,
            "srcColorBlendFactor": format!("VK_BLEND_FACTOR_{source}"), "dstColorBlendFactor": 10,
            "srcAlphaBlendFactor": "VK_BLEND_FACTOR_ZERO", "dstAlphaBlendFactor": 1,
        }]},
    })
}

#[test]
fn what_is_left_out_keeps_its_default() {
    assert_eq!(whole(json!({})).unwrap().options, Options { clip_z_zero_to_one: true, ..Options::default() });
}

#[test]
fn stages_have_entries_and_constants() {
    let info = |data| json!({"pMapEntries": [{"constantID": 7, "offset": 1, "size": "4"}], "pData": data});
    let options = read(json!({"pStages": [
        {"stage": "VK_SHADER_STAGE_FRAGMENT_BIT", "pName": "glow", "pSpecializationInfo": info(json!("AAAAAD8="))},
        {"stage": 1, "pName": "main", "pSpecializationInfo": info(json!([9, 1, 2, 0, 0]))},
    ]}));
    let options = options.unwrap();
    let constant = |stage, bits| Specialization::new(Some(stage), "7", SpecValue::Bits(bits));
    assert_eq!(options.entries, ["fragment:glow", "vertex:main"]);
    assert_eq!(
        options.specializations,
        [constant(Stage::Fragment, 0.5f32.to_bits()), constant(Stage::Vertex, 0x201)]
    );
    let short = read(json!({"pStages": [{"stage": 1, "pSpecializationInfo": info(json!([1, 2, 3, 4]))}]}));
    assert!(short.unwrap_err().contains("pStages[0].pSpecializationInfo.pMapEntries[0].offset` is 1"));
}

#[test]
fn the_blend_colour_is_compiled_in_unless_it_is_dynamic() {
    let blend: Blend = "func_subtract,dst_alpha,constant_color,func_add,zero,one".parse().unwrap();
    let fixed = Blend { constant: Some([0.0, 0.5, 1.0, 1.0]), ..blend };
    assert_eq!(read(blended("DST_ALPHA", json!("NULL"))).unwrap().blend, Some(fixed));
    assert_eq!(
        read(blended("DST_ALPHA", json!(["VK_DYNAMIC_STATE_BLEND_CONSTANTS"]))).unwrap().blend,
        Some(blend)
    );
}

#[test]
fn a_target_without_alpha_reads_as_opaque() {
    let blend = |format, factor| read_for(format, blended(factor, json!([]))).unwrap().blend;
    assert_eq!(blend("VK_FORMAT_R5G6B5_UNORM_PACK16", "DST_ALPHA"), blend("VK_FORMAT_R8G8B8A8_UNORM", "ONE"));
}

#[test]
fn colour_masks_apply_without_blending() {
    let mask = |bits: Value| {
        read(json!({"pColorBlendState": {"pAttachments": [{"blendEnable": 0, "colorWriteMask": bits}]}}))
            .unwrap()
            .color_mask
    };
    assert_eq!(mask(json!("VK_COLOR_COMPONENT_R_BIT|VK_COLOR_COMPONENT_A_BIT")), [true, false, false, true]);
    assert_eq!([mask(json!("0xf")), mask(json!(6))], [[true; 4], [false, true, true, false]]);
    assert_eq!([mask(json!("NULL")), mask(json!("0")), mask(json!(0))], [[false; 4]; 3]);
}

#[test]
fn depth_and_stencil_are_stored_if_any_draw_can_ask() {
    let masks = |state: Value, dynamic: Value| {
        let options =
            read(json!({"pDepthStencilState": state, "pDynamicState": {"pDynamicStates": dynamic}})).unwrap();
        (options.depth_mask, options.stencil_mask)
    };
    let tests_only = json!({"depthTestEnable": 1, "depthWriteEnable": "VK_FALSE", "stencilTestEnable": 1, "back": {"writeMask": 0}});
    assert_eq!(masks(json!("NULL"), json!([])), (false, false));
    assert_eq!(masks(tests_only.clone(), json!([])), (false, false));
    assert_eq!(masks(tests_only.clone(), json!(["VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE_EXT"])), (true, false));
    assert_eq!(masks(tests_only, json!([7])), (false, true));
    assert_eq!(
        masks(json!({"stencilTestEnable": "VK_TRUE", "back": {"writeMask": 255}}), json!([])),
        (false, true)
    );
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let refusals = [
        (read(blended("SRC1_ALPHA", json!([]))), "dual-source"),
        (read(blended("HALF", json!([]))), "srcColorBlendFactor` is \"VK_BLEND_FACTOR_HALF\""),
        (
            read(json!({"pColorBlendState": {"logicOpEnable": 1, "logicOp": "VK_LOGIC_OP_XNOR"}})),
            "VK_LOGIC_OP_*",
        ),
        (
            read(json!({"pMultisampleState": {"rasterizationSamples": "VK_SAMPLE_COUNT_4_BIT"}})),
            "multisampling",
        ),
        (read(json!({"pMultisampleState": {"alphaToCoverageEnable": "VK_TRUE"}})), "alphaToCoverageEnable"),
        (read(json!({"pDynamicState": {"pDynamicStates": [1_000_455_006]}})), "compiled into"),
        (read(json!({"pStages": [{"stage": "VK_SHADER_STAGE_GEOMETRY_BIT"}]})), "geometry"),
        (read(json!({"pDepthStencilState": [1]})), "must be an object"),
        (read_for("VK_FORMAT_R8G8B8A8_SRGB", json!({})), "SRGB"),
    ];
    for (result, expected) in refusals {
        assert!(result.as_ref().is_err_and(|message| message.contains(expected)), "{expected}: {result:?}");
    }
    let refusal = |text| Pipeline::from_json("p.json", text, &Options::default()).unwrap_err().to_string();
    assert!(refusal(r#"{"ComputePipelineState": {}}"#).contains("compute"));
    assert!(refusal("{}").contains("`GraphicsPipelineState.ShaderFileNames` is missing"));
    assert!(refusal("{\n  1").starts_with("p.json:2:3: error"));
}

/// Reads a file of two stages, whose `GraphicsPipelineState` also has `state`.
fn whole(mut state: Value) -> Result<Pipeline, String> {
    state["ShaderFileNames"] = json!([{"stage": 1, "filename": "v.spv"}, {"stage": 16, "filename": "f.spv"}]);
    let text = format!("{:#}", json!({"GraphicsPipelineState": state}));
    Pipeline::from_json("p.json", &text, &Options::default()).map_err(|error| error.to_string())
}

/// The stores of the pair `shader` of `testdata/shaders` under `state`.
fn stores(shader: &str, state: Value) -> Result<u32, String> {
    let modules = ["vert", "frag"].map(|stage| files(&format!("shaders/{shader}.{stage}.spv")).remove(0).1);
    let inputs = modules.each_ref().map(|module| Input::new("a.spv", module));
    let program =
        Compiler::new().compile(&inputs, &whole(state)?.options).map_err(|error| error.to_string())?;
    Ok(program.output.stats().unwrap().fragment.unwrap().stores)
}

#[test]
fn only_what_has_an_attachment_is_stored() {
    let under = |format: &str, colors: Value, depth: Value| {
        let pass = json!({
            "pAttachments": [{"format": "VK_FORMAT_R8G8B8A8_UNORM"}, {"format": format!("VK_FORMAT_{format}")}],
            "pSubpasses": [{"pColorAttachments": colors, "pDepthStencilAttachment": depth}],
        });
        stores("foliage", json!({"Renderpass": pass})).unwrap()
    };
    let at = |index: Value| json!({"attachment": index});
    let (color, depth, unused) = (at(json!(0)), at(json!(1)), at(json!("VK_ATTACHMENT_UNUSED")));
    // Coverage is always stored.
    assert_eq!(under("D24_UNORM_S8_UINT", json!([color]), depth.clone()), 4);
    assert_eq!(under("D16_UNORM", json!([color]), depth.clone()), 3);
    assert_eq!(under("S8_UINT", json!([unused, color]), depth.clone()), 2);
    assert_eq!(under("D16_UNORM", json!("NULL"), depth), 2);
    assert_eq!(under("D16_UNORM", json!([color]), unused), 2);
    assert_eq!(under("D16_UNORM", json!([color]), json!("NULL")), 2);
    let rendering =
        json!({"pColorAttachmentFormats": [0], "depthAttachmentFormat": 124, "stencilAttachmentFormat": 0});
    assert_eq!(stores("foliage", json!({"GraphicsPipeline": {"pNext": rendering}})), Ok(2));
}

#[test]
fn an_empty_sample_mask_discards_every_fragment() {
    let covers =
        |mask| !read(json!({"pMultisampleState": {"pSampleMask": mask}})).unwrap().fixed.covers_nothing;
    assert!(covers(json!("NULL")) && covers(json!([1])) && covers(json!(["0xffffffff", 0])));
    assert!(!covers(json!([0])) && !covers(json!(2)));
    // Depth, stencil and coverage, which are not written early since the program discards.
    assert_eq!(
        stores("sprite", json!({"GraphicsPipeline": {"pMultisampleState": {"pSampleMask": [0]}}})),
        Ok(3)
    );
}

#[test]
fn a_special_sampler_is_refused_only_where_it_is_used() {
    let at = |binding: u32, sampler: Value| {
        let bindings = json!([{"binding": binding, "pImmutableSamplers": ["fixed"]}]);
        let state = json!({
            "ImmutableSamplers": [{"fixed": sampler}],
            "DescriptorSetLayouts": [{"other": {}}, {"2": {"pBindings": bindings}}],
            "PipelineLayout": {"pSetLayouts": [2, "other"]},
        });
        stores("sprite", state)
    };
    let video = json!({"pNext": {"conversion": "video"}});
    assert!(at(SPRITE_BINDING, video.clone()).unwrap_err().contains("Y'CbCr"));
    assert!(at(SPRITE_BINDING, json!({"pNext": {"reductionMode": 2}})).unwrap_err().contains("reduction"));
    assert_eq!([at(9, video), at(SPRITE_BINDING, json!({"magFilter": 0}))], [Ok(1), Ok(1)]);
}

#[test]
fn no_key_is_dropped_in_silence() {
    let of = |pipeline| whole(json!({"GraphicsPipeline": pipeline}));
    let misspelt = of(json!({"pColourBlendState": {}})).unwrap_err();
    assert!(
        misspelt.starts_with("p.json:4:7: error") && misspelt.contains("mean `pColorBlendState`"),
        "{misspelt}"
    );
    assert!(
        of(json!({"pDepthStencilState": {"depth_test_enable": 1}}))
            .unwrap_err()
            .contains("`depthTestEnable`")
    );
    assert!(of(json!({"logicOpEnable": 1})).unwrap_err().contains("belongs in `pColorBlendState`"));
    assert!(of(json!({"pDynamicState": {"pDynamicStates": ["VK_DYNAMIC_STATE_BLEND_CONSTANT"]}})).is_err());

    let warnings =
        |pipeline| of(pipeline).unwrap().warnings.into_iter().map(|it| it.message).collect::<Vec<_>>();
    assert!(warnings(json!({"glow": 1}))[0].contains("`GraphicsPipelineState.GraphicsPipeline.glow`"));
    assert!(warnings(json!({"stageCount": 0, "pStages": [{"stage": 8}]}))[0].contains("has 1 entries"));
    let harmless = json!({"_note": 1, "layout": 5.0, "pNext": {"poolEntrySize": 1}, "pRasterizationState": {"cullMode": 1}});
    assert_eq!(warnings(harmless), [""; 0]);
}

#[test]
fn a_map_entry_of_any_size_is_harmless_if_the_module_lacks_it() {
    let info = json!({"pMapEntries": [{"constantID": 77.0, "offset": 0, "size": 8}], "pData": vec![0; 8]});
    let stages = json!([{"stage": 16, "pSpecializationInfo": info}]);
    assert_eq!(stores("sprite", json!({"GraphicsPipeline": {"pStages": stages}})), Ok(1));
}

#[test]
fn each_output_has_its_own_format_blending_and_mask() {
    let at = |index: u32| json!({"attachment": index});
    let formats = ["R8G8B8A8_UNORM", "R16G16B16A16_SFLOAT", "R16G16_SFLOAT", "D16_UNORM", "R32_SFLOAT"];
    let pass = json!({
        "pAttachments": formats.map(|format| json!({"format": format!("VK_FORMAT_{format}")})),
        "pSubpasses": [{"pColorAttachments": [at(0), at(1), at(2)], "pInputAttachments": [at(3), at(1), at(4)]}],
    });
    let mut pipeline = blended("ONE", json!([]));
    let blending = pipeline["pColorBlendState"]["pAttachments"][0].clone();
    pipeline["pColorBlendState"]["pAttachments"] = json!([blending, blending, {"colorWriteMask": 1}]);
    let options = whole(json!({"Renderpass": pass, "GraphicsPipeline": pipeline})).unwrap().options;
    let [first, second, third] = [0, 1, 2].map(|output| options.target(output));
    let formats =
        [TargetFormat::FixedUnsigned, TargetFormat::HalfFloat, TargetFormat::HalfFloatLuminanceAlpha];
    assert_eq!([first.format, second.format, third.format], formats);
    // Only a target of floats gets the blend colour as it is.
    assert_eq!([first, second].map(|state| state.blend.unwrap().constant.unwrap()[3]), [1.0, 2.0]);
    assert_eq!(
        (third.blend, third.color_mask, second.color_mask),
        (None, [true, false, false, false], [true; 4])
    );
    assert_eq!([0, 1].map(|index| options.target_of_input(index)), [None, Some(1)]);
    assert_eq!(options.fixed.inputs[0], InputFormat::Readable(SamplerFormat::Depth16, 1));
    assert_eq!(options.fixed.inputs[2], InputFormat::Unreadable);
}

#[test]
fn a_logic_operation_takes_the_place_of_blending() {
    let state = |op: Value, dynamic: Value| {
        let mut pipeline = blended("ONE", dynamic);
        (pipeline["pColorBlendState"]["logicOpEnable"], pipeline["pColorBlendState"]["logicOp"]) =
            (json!(1), op);
        let state = read(pipeline).unwrap().target(0);
        (state.logic_op, state.blend)
    };
    assert_eq!(state(json!("VK_LOGIC_OP_OR_INVERTED"), json!([])), (Some(LogicOp::OrInverted), None));
    assert_eq!(state(json!(6), json!([])), (Some(LogicOp::Xor), None));
    assert_eq!(state(json!(6), json!(["VK_DYNAMIC_STATE_LOGIC_OP_EXT"])), (Some(LogicOp::Dynamic), None));
}

#[test]
fn an_immutable_sampler_gives_its_comparison() {
    let sampler =
        json!({"compareEnable": 1, "compareOp": "VK_COMPARE_OP_GREATER", "magFilter": "VK_FILTER_LINEAR"});
    let layout = json!({"pBindings": [{"binding": 3, "pImmutableSamplers": ["shadow"]}]});
    let state =
        json!({"ImmutableSamplers": [{"shadow": sampler}], "DescriptorSetLayouts": [{"only": layout}]});
    let [(descriptor, comparison)] = whole(state).unwrap().options.fixed.comparisons[..] else { panic!() };
    assert_eq!((descriptor.binding, Ok(comparison)), (3, "greater,linear".parse()));
}

#[test]
fn an_immutable_sampler_gives_its_border() {
    let border = |color: &str| {
        let sampler = json!({
            "addressModeU": "VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER", "addressModeV": 0, "addressModeW": 3,
            "borderColor": format!("VK_BORDER_COLOR_{color}"),
            "pNext": {"customBorderColor": {"float32": [0.25, 0.5, 0.75, 1]}},
        });
        let layout = json!({"pBindings": [{"binding": 3, "pImmutableSamplers": ["edged"]}]});
        let state =
            json!({"ImmutableSamplers": [{"edged": sampler}], "DescriptorSetLayouts": [{"only": layout}]});
        whole(state).ok().map(|pipeline| pipeline.options.fixed.borders[0].1)
    };
    assert_eq!(border("FLOAT_OPAQUE_BLACK"), Some("0,0,0,1,sr".parse().unwrap()));
    assert_eq!(border("FLOAT_CUSTOM_EXT"), Some("0.25,0.5,0.75,1,sr".parse().unwrap()));
    assert_eq!(border("PINK"), None);
}

#[test]
fn the_sample_file_is_read_without_a_warning() {
    let text = String::from_utf8(files("foliage.pipeline.json").remove(0).1).unwrap();
    let pipeline = Pipeline::from_json("p.json", &text, &Options::default()).unwrap();
    assert_eq!((pipeline.warnings.len(), pipeline.options.fixed.samplers.len()), (0, 1));
}
