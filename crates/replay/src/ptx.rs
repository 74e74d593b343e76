//! Turns the PTX that NVIDIA's OpenCL compiler makes into PTX that CUDA's driver loads. The instructions stay the same.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

/// The memory that the `local` arguments are offsets into.
const LOCAL: &str = "tracy_opencl_local";

pub struct Setting<'a> {
    pub kernel: &'a str,
    pub dimensions: usize,
    pub offset: &'a [u64],
    /// The file that a profiler is to show for one that the compiler names.
    pub file: &'a dyn Fn(&str) -> Option<PathBuf>,
}

pub fn for_cuda(ptx: &str, setting: &Setting<'_>) -> Result<String> {
    ensure!(
        ptx.contains(".target sm_"),
        "the kernel's binary is not PTX"
    );
    let own_parameter = format!("{}_param_", setting.kernel);
    let (mut locals, mut lines) = (Vec::new(), Vec::new());
    for line in ptx.trim_end_matches('\0').lines() {
        let words = Vec::from_iter(
            line.split([' ', '\t', ',', ';'])
                .filter(|its| !its.is_empty()),
        );
        lines.push(match *words {
            [".target", architecture, ..] => format!(".target {architecture}"),
            [".address_size", ..] => format!("{line}\n.extern .shared .align 128 .b8 {LOCAL}[];"),
            [".param", width, ".ptr", space, .., name] => {
                let is_own = name.starts_with(&own_parameter);
                ensure!(!is_own || space != ".const", "CUDA has no `constant` arguments; with --source, declare them `global const`");
                locals.extend((is_own && space == ".shared").then(|| format!("[{name}]")));
                format!("\t.param {width} {name}{}", if line.trim_end().ends_with(',') { "," } else { "" })
            }
            [load, register, parameter] if load.starts_with("ld.param.") && locals.iter().any(|its| its == parameter) => {
                let bits = &load[load.len() - 2..];
                format!("{line} {{ .reg .u{bits} %base; mov.u{bits} %base, {LOCAL}; add.u{bits} {register}, {register}, %base; }}")
            }
            [_, _, source] if source.starts_with("%envreg") => line.replace(source, &environment(source, setting)?),
            [".file", number, ..] => match line.split('"').nth(1).and_then(setting.file) {
                Some(path) => format!("\t.file {number} \"{}\"", path.display().to_string().replace('\\', "/").replace('"', "\\\"")),
                None => line.into(),
            },
            _ => line.into(),
        });
    }
    Ok(lines.join("\n") + "\n")
}

/// OpenCL's driver passes a launch's shape in registers of its own.
fn environment(register: &str, setting: &Setting<'_>) -> Result<String> {
    Ok(match register["%envreg".len()..].parse::<usize>()? {
        // The first group of a launch that the driver has split.
        0..3 => "0".into(),
        number @ 3..6 => setting.offset.get(number - 3).unwrap_or(&0).to_string(),
        number @ 6..9 => format!("%nctaid.{}", ["x", "y", "z"][number - 6]),
        9 => setting.dimensions.to_string(),
        _ => bail!("the kernel reads {register}, which only OpenCL's driver fills"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translated(ptx: &str) -> Result<String> {
        let file = |name: &str| {
            name.ends_with("<kernel>")
                .then(|| "/saved/source.cl".into())
        };
        for_cuda(
            ptx,
            &Setting {
                kernel: "k",
                dimensions: 2,
                offset: &[0, 16],
                file: &file,
            },
        )
    }

    #[test]
    fn what_only_opencl_has_is_replaced_and_the_source_is_named() {
        let ptx = ".target sm_90, texmode_independent\n.address_size 64\n.entry k(\n\
            \t.param .u64 .ptr .global .align 4 k_param_0,\n\t.param .u64 .ptr .shared .align 4 k_param_1\n)\n{\n\
            \tld.param.u64 \t%rd1, [k_param_0];\n\tld.param.u64 \t%rd2, [k_param_1];\n\
            \tmov.b32 \t%r1, %envreg4;\n\tmov.b32 \t%r2, %envreg7;\n\tmov.b32 \t%r3, %envreg9;\n}\n\t.file\t1 \"/tmp/<kernel>\"\n\0";
        let expected = ".target sm_90\n.address_size 64\n.extern .shared .align 128 .b8 tracy_opencl_local[];\n.entry k(\n\
            \t.param .u64 k_param_0,\n\t.param .u64 k_param_1\n)\n{\n\tld.param.u64 \t%rd1, [k_param_0];\n\
            \tld.param.u64 \t%rd2, [k_param_1]; { .reg .u64 %base; mov.u64 %base, tracy_opencl_local; add.u64 %rd2, %rd2, %base; }\n\
            \tmov.b32 \t%r1, 16;\n\tmov.b32 \t%r2, %nctaid.y;\n\tmov.b32 \t%r3, 2;\n}\n\t.file 1 \"/saved/source.cl\"\n";
        assert_eq!(translated(ptx).unwrap(), expected);
    }

    #[test]
    fn what_cuda_lacks_is_refused() {
        let constant = ".target sm_90\n.param .u64 .ptr .const .align 4 k_param_0";
        assert!(
            translated(constant)
                .unwrap_err()
                .to_string()
                .contains("`constant`")
        );
        assert!(translated(".target sm_90\nmov.b32 %r1, %envreg12;").is_err());
    }
}
