use super::{Dependence, Source, prove};

const OTHER: &str = "
    float total(local float *part) { barrier(CLK_LOCAL_MEM_FENCE); return part[get_local_id(0)]; }
    __attribute__((reqd_work_group_size(4, 1, 1)))
    kernel void other(global float *y) { local float part[4]; y[0] = total(part); }
    #define LANE get_local_id(0)
";

/// The kernel `k` with this body, after `before`.
fn source(before: &str, body: &str) -> Source {
    let text = format!("{before}\nkernel void k(global int *y) {{ {body} }}\n");
    Source {
        texts: vec![text],
        ..Source::default()
    }
}

fn uses(name: &str) -> Result<(), Dependence> {
    Err(Dependence::Uses(name.into()))
}

#[track_caller]
fn assert_unknown(source: &Source, why: &str) {
    match prove("k", source) {
        Err(Dependence::Unknown(text)) => assert!(text.contains(why), "{text}"),
        other => panic!("{other:?}"),
    }
}

#[test]
fn what_the_kernel_cannot_reach_does_not_count() {
    for (before, body) in [
        (OTHER, "y[get_global_id(0)] = get_global_size(0);"),
        ("float total(local float *part);", ""),
        (
            "// barrier(0); \\\n get_local_id(0)",
            "/* local */ y[0] = \"barrier\"[0];",
        ),
        (
            "#if defined(__NV__)\n#error don't\n#endif",
            "int local_sum = '\"';",
        ),
        (
            "#define CAT(a, b) a##b",
            "CAT(float, 4) v = 0; atomic_inc(y);",
        ),
        (
            "constant int table[] = {1, 2};\ntypedef struct { int a; } S;",
            "",
        ),
        (
            "#if A\nint g(int a) {\n#else\nint g() {\n#endif\nreturn LANE; }",
            "",
        ),
        (
            "int g() { if (1) {\n#if A\n} else {\n#endif\nreturn LANE; } }",
            "",
        ),
        ("__attribute__((work_group_size_hint(8, 1, 1)))", ""),
    ] {
        let before = format!("{OTHER}\n{before}");
        assert_eq!(prove("k", &source(&before, body)), Ok(()), "{before}{body}");
    }
    assert_eq!(prove("other", &source(OTHER, "")), uses("get_local_id"));
}

#[test]
fn each_way_to_tell_the_group_is_seen() {
    for name in [
        "get_local_size",
        "get_group_id",
        "get_num_groups",
        "get_enqueued_local_size",
        "get_local_linear_id",
        "barrier",
        "work_group_reduce_add",
        "sub_group_broadcast",
        "get_sub_group_local_id",
        "intel_sub_group_shuffle",
        "async_work_group_copy",
        "local",
        "__local",
        "asm",
        "__asm__",
        "__builtin_amdgcn_workitem_id_x",
        "_Z12get_local_idj",
        "printf",
        "memory_scope_work_group",
    ] {
        assert_eq!(prove("k", &source("", &format!("{name}(0);"))), uses(name));
    }
    let required = "__attribute__((reqd_work_group_size(4, 1, 1)))";
    for before in [
        required.into(),
        format!("#define SIZE {required}\nSIZE"),
        format!("{required} kernel void k(global int *y);"),
        format!("{required}\n#if A\nkernel void a() {{}}\n#endif"),
    ] {
        assert_eq!(
            prove("k", &source(&before, "")),
            uses("reqd_work_group_size")
        );
    }
}

#[test]
fn it_is_followed_through_macros_functions_and_branches() {
    for before in [
        "#define f() LANE",
        "int g() { return LANE; }\nint f() { return g(); }",
        "int f() { return get_lo\\\r\ncal_id(0); }",
        "/**/ # /**/ define f() /*\n*/ LANE",
        "#ifdef A\nint f() { return 0; }\n#else\nint f() { return LANE; }\n#endif",
        "#ifdef A\nint f()\n#else\nint g()\n#endif\n{ return LANE; }",
        "#ifdef A\nint f() {\n#else\nint g() {\n#endif\nreturn LANE; }",
        "#define DEFINE(name) int name() { return LANE; }\nDEFINE(f) void g() {}",
        "#define g f\nint g() { return LANE; }",
        "#ifdef A\nint f() {\n#else\nvoid h() {} int g() {\n#endif\nreturn LANE; }",
        "int g() {\n#ifdef A\n} int f() {\n#endif\nreturn LANE; }",
        "int f() {\n#ifdef A\n} int g() {\n#endif\nreturn LANE; }",
        "short (f(void)) { return LANE; }",
        "#define CAT(a, b) a##b\n#define f() CAT(g, 2)()\nint g2() { return LANE; }",
        "char c = '\"'; int f() { return LANE; } // \"",
    ] {
        let source = source(
            &format!("#define LANE get_local_id(0)\n{before}"),
            "y[0] = f();",
        );
        assert_eq!(prove("k", &source), uses("get_local_id"), "{before}");
    }
}

#[test]
fn where_functions_cannot_be_told_apart_all_count() {
    for before in [
        "#define NEXT } int f() {\nint g() { NEXT return LANE; }",
        "#define A(a, b) a\n#define B(a, b) b\nvoid g() { B({,}) int f() A({,}) return LANE; }",
        "int g() {\n#if A\n}\n#endif\n#if A\nint f() {\n#endif\nreturn LANE; }",
        "int g() {\n#include \"next.h\"\nreturn LANE; }",
    ] {
        let source = source(
            &format!("#define LANE get_local_id(0)\n{before}"),
            "y[0] = f();",
        );
        let expected = Dependence::SourceUses("get_local_id".into());
        assert_eq!(prove("k", &source), Err(expected), "{before}");
    }
}

#[test]
fn options_and_included_files_count() {
    let built_with = |options: &str| Source {
        options: options.into(),
        ..source("", "y[0] = ID;")
    };
    let plain = "-D ID=1 -DB=barrier -I /usr/local -cl-std=CL2.0 -Werror";
    assert_eq!(prove("k", &built_with(plain)), Ok(()));
    for options in [
        "-DID=get_group_id(0)",
        "-D ID=\"1 + B\" -D B=get_group_id(0)",
    ] {
        assert_eq!(prove("k", &built_with(options)), uses("get_group_id"));
    }
    assert_unknown(&built_with("-include a.h"), "`-include`");
    assert_unknown(&built_with("-cl-std=CLC++"), "CLC++");

    let mut including = source("#include \"lib/a.h\"", "y[0] = f();");
    assert_unknown(&including, "\"lib/a.h\", which was not found");
    including.includes = vec![("lib/a.h".into(), "int f() { return 1; }".into())];
    assert_eq!(prove("k", &including), Ok(()));
    including.includes[0].1 = "int f() { return get_num_groups(0); }".into();
    assert_eq!(prove("k", &including), uses("get_num_groups"));
}

#[test]
fn in_doubt_there_is_no_proof() {
    assert_unknown(&Source::default(), "no source");
    assert_unknown(&source("#include FILE", ""), "includes FILE");
    assert_unknown(&source("%:define A", ""), "digraphs");
    assert_unknown(&source("// ??/", ""), "trigraphs");
    let pasting = "#define CAT(a, b) a##b";
    assert_unknown(&source(pasting, "CAT(get_lo, cal_id)(0);"), "`get_local_`");
    assert_unknown(&source(pasting, "CAT(bar, rier)(0);"), "`barrier`");
}
