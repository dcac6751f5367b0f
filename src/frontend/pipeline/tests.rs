//! Pipeline files against the options that they stand for.

use serde_json::{Value, json};

use super::*;
use crate::model::options::Blend;

/// Reads a file whose `GraphicsPipeline` is `pipeline`, and which draws to a target of `format`.
fn read_for(format: &str, pipeline: Value) -> Result<Options, String> {
    let file = json!({"GraphicsPipelineState": {
        "ShaderFileNames": [{"stage": 16, "filename": "f.spv"}, {"stage": "VK_SHADER_STAGE_VERTEX_BIT", "filename": "v.spv"}],
        "Renderpass2": {
            "pAttachments": [{"format": "VK_FORMAT_D16_UNORM"}, {"format": format}],
            "pSubpasses": [{"pColorAttachments": [{"attachment": 1}, {"attachment": "VK_ATTACHMENT_UNUSED"}]}],
        },
        "GraphicsPipeline": pipeline,
        "Unknown": [1],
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
    assert_eq!(read(json!("NULL")), Ok(Options { clip_z_zero_to_one: true, ..Options::default() }));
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
        (read(json!({"pColorBlendState": {"logicOpEnable": 1, "logicOp": "VK_LOGIC_OP_XOR"}})), "logic"),
        (
            read(json!({"pMultisampleState": {"rasterizationSamples": "VK_SAMPLE_COUNT_4_BIT"}})),
            "multisampling",
        ),
        (read(json!({"pMultisampleState": {"alphaToCoverageEnable": "VK_TRUE"}})), "alphaToCoverageEnable"),
        (read(json!({"pStages": [{"stage": "VK_SHADER_STAGE_GEOMETRY_BIT"}]})), "geometry"),
        (read(json!({"pDepthStencilState": [1]})), "must be an object"),
        (read_for("VK_FORMAT_R8G8B8A8_SRGB", json!({})), "SRGB"),
    ];
    for (result, expected) in refusals {
        assert!(result.as_ref().is_err_and(|message| message.contains(expected)), "{expected}: {result:?}");
    }
    let whole = |text| Pipeline::from_json("p.json", text, &Options::default()).unwrap_err().to_string();
    assert!(whole(r#"{"ComputePipelineState": {}}"#).contains("compute"));
    assert!(whole("{}").contains("`GraphicsPipelineState.ShaderFileNames` is missing"));
    assert!(whole("{\n  1").starts_with("p.json:2:3: error"));
}
