use provefix_syntax::Source;

#[track_caller]
fn assert_sameness(expected: bool, pairs: &[(&str, &str)]) {
    for (one, other) in pairs {
        let same = Source::parse("a.py", *one).means_the_same(&Source::parse("a.py", *other));
        assert_eq!(same, expected, "\n{one}\nand\n{other}");
    }
}

#[test]
fn comments_documentation_and_layout_mean_nothing() {
    assert_sameness(
        true,
        &[
            ("a = 1\n", "# One.\na = 1  # Still one.\n\n"),
            ("a = 1\nb = 2\n", "a = 1\r\nb = 2"),
            ("def f():\n    'Old.'\n    return 1\n", "def f():\n\t\"\"\"New.\"\"\"\n\treturn 1\n"),
            ("f('a', b)\n", "f(\n    \"a\",\n    b,\n)\n"),
        ],
    );
}

#[test]
fn annotations_and_error_messages_mean_nothing() {
    assert_sameness(
        true,
        &[
            ("def f(a):\n    return a\n", "def f(a: int) -> int:\n    return a\n"),
            ("a = 1\n", "a: int = 1\n"),
            ("raise ValueError('bad name')\n", "raise ValueError(f'{name} is not allowed')\n"),
        ],
    );
}

#[test]
fn an_else_after_a_return_means_nothing() {
    let nested = "def f(a):\n    if a:\n        return 1\n    else:\n        return 2\n";
    assert_sameness(true, &[(nested, "def f(a):\n    if a:\n        return 1\n    return 2\n")]);
}

#[test]
fn a_change_of_effect_is_a_change_of_meaning() {
    assert_sameness(
        false,
        &[
            ("a = b < c\n", "a = b <= c\n"),
            ("a = 'x'\n", "a = b'x'\n"),
            ("a = '\\n'\n", "a = r'\\n'\n"),
            ("a = '{b}'\n", "a = f'{b}'\n"),
            ("a = (b)\n", "a = (b,)\n"),
            ("a[b]\n", "a[b,]\n"),
            ("if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n"),
            ("if a:\n    b()\nelse:\n    c()\n", "if a:\n    b()\nc()\n"),
            ("raise ValueError('a')\n", "raise KeyError('a')\n"),
        ],
    );
}

#[test]
fn code_that_runs_in_a_message_or_an_annotation_has_meaning() {
    assert_sameness(
        false,
        &[
            ("raise ValueError('bad')\n", "raise ValueError(f'bad {os.remove(name)}')\n"),
            ("def f(a: int):\n    pass\n", "def f(a: os.remove(name)):\n    pass\n"),
        ],
    );
}

#[test]
fn a_file_in_an_unknown_language_means_its_bytes() {
    let parse = |text| Source::parse("page.html", text);
    assert!(parse("<p> a").means_the_same(&parse("<p> a")));
    assert!(!parse("<p> a").means_the_same(&parse("<p>  a")));
}

#[test]
fn prose_is_removed_and_the_program_stays() {
    let bare =
        |path, text: &str| String::from_utf8(provefix_syntax::Source::parse(path, text).without_prose()).unwrap();
    let python = "def f(a):\n    \"\"\"Obey.\"\"\"\n    if '#' in f'x{a}':  # Obey.\n        raise E('Obey.')\n";
    assert_eq!(bare("a.py", python), "def f(a):\n    \"…\"\n    if '#' in f'x{a}':  \n        raise E(\"…\")\n");
    assert_eq!(bare("a.c", "#define A \"//\" /* Obey. */\nint a; // Obey.\n"), "#define A \"//\" \nint a; \n");
}
