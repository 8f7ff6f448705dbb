from tests.cli.reference import PAGE, REGENERATE, reference


def test_the_command_reference_is_up_to_date():
    assert PAGE.read_text("utf-8") == reference(), f"docs/commands.md is stale. Run: {REGENERATE}"


def test_the_reference_has_nested_commands_and_their_options():
    section = reference().partition("## bc jobs sweep\n")[2].partition("\n## ")[0]
    assert "Usage: bc jobs sweep" in section
    assert "--backend / --local" in section
