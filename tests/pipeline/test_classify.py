import json
from pathlib import Path

import pytest

from browser_crawler.errors import UsageError
from browser_crawler.pipeline.classify import CATEGORIES, Hit, load_classifier
from tests.command import bc


@pytest.fixture(scope="module")
def built_in():
    return load_classifier(Path(__file__).with_name("absent.toml"))


@pytest.fixture
def with_rules(workspace):
    def load(text):
        workspace.rules_file.write_text(text, "utf-8")
        return load_classifier(workspace.rules_file)

    return load


def test_category_ids():
    assert " ".join(CATEGORIES) == "ai frontend languages backend devops security mobile tools hardware career general"


@pytest.mark.parametrize(
    ("category", "titles"),
    [
        ("ai", ["ＡＩ编程", "LLMs", "owl/NestAI"]),
        ("frontend", ["Tailwind CSS 4", "Vue3"]),
        ("languages", ["用python写函数", "用C++写", "C++26", "Go 1.30 is out", "Why I like Go", ".NET 11"]),
        ("backend", ["ASP.NET", "MySQL 索引为什么失效"]),
        ("devops", ["Self-hosting email", "Google outage"]),
        ("security", ["Zero trust"]),
        ("mobile", ["React Native in practice"]),
        ("tools", ["My Neovim setup"]),
        ("hardware", ["树莓派做的时钟"]),
        ("career", ["被裁员之后"]),
        ("general", ["example.net", "", "Learning to let go", "The last travel agents", "A string of bad luck"]),
    ],
)
def test_titles(built_in, category, titles):
    assert {title: built_in.classify(title).category for title in titles} == dict.fromkeys(titles, category)


def test_summary_and_host_count_but_less_than_the_title(built_in):
    assert built_in.classify("Nest", "A Postgres proxy").category == "backend"
    assert built_in.classify("Nest for CSS", "A Postgres proxy").category == "frontend"
    assert built_in.classify("Hello", url="https://blog.rust-lang.org/x").rules == (
        Hit("languages", "rust-lang.org", "host", 3),
    )


def test_real_titles(built_in, shared):
    rows = [json.loads(line) for line in (shared / "labels/titles.jsonl").read_text("utf-8").splitlines()]
    right = sum(
        built_in.classify(row["title"], row.get("summary"), row["url"]).category in (row["category"], *row["also"])
        for row in rows
    )
    assert right / len(rows) >= 0.9


def test_users_add_move_and_switch_off_rules(with_rules):
    classifier = with_rules("""
        off = "RUST"
        [hardware]
        words = ["owlboard", "Docker"]
        weights = { "猫头鹰" = 20 }
        hosts = "https://www.example.com/"
    """)
    for title in ("Owlboards", "docker", "猫头鹰 LLM"):
        assert classifier.classify(title).category == "hardware"
    assert classifier.classify("Hello", url="https://a.example.com").category == "hardware"
    assert classifier.classify("Rust").hits == ()
    assert classifier.classify("Python").category == "languages"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[fronted]", "rules.toml: fronted: Did you mean 'frontend'"),
        ("words = ['x']", "words: should be a .category."),
        ("[ai]\nword = ['x']", "ai.word: unknown key. Did you mean 'words'"),
        ("[ai.weights]\nowl = 'high'", "ai.weights.owl: should be a valid number"),
        ("[ai.host_weights]\nexample.com = 3", "needs quotes"),
        ("[ai]\noff = ['agent']", "above the first"),
        ("[ai]\nwords = { owl = 3 }", "weights"),
    ],
)
def test_bad_rules_are_explained(with_rules, text, message):
    with pytest.raises(UsageError, match=message):
        with_rules(text)


def test_command(workspace):
    workspace.rules_file.write_text('[tools]\nstrong = ["owl"]', "utf-8")
    lines = bc(workspace, "classify", "Owl", "in", "Rust").stdout.splitlines()
    assert [line.split() for line in lines] == [
        ["tools"],
        ["tools", "+6", "title", "owl"],
        ["languages", "+3", "title", "rust"],
    ]
    done = bc(workspace, "classify", "Nest", "--summary", "大模型", "--url", "go.dev/blog", "--json")
    assert json.loads(done.stdout) == {
        "category": "ai",
        "rules": [{"category": "ai", "term": "大模型", "place": "summary", "weight": 3.6}],
        "others": [{"category": "languages", "term": "go.dev", "place": "host", "weight": 3}],
    }


def test_any_new_table_is_a_category(with_rules, workspace):
    rules = with_rules(
        '["Home Lab"]\nstrong = ["owlboard"]\n["园艺"]\ntitle = "花园"\nwords = ["番茄"]\n[AI]\nwords = ["owl"]'
    )
    assert [rules.classify(title).category for title in ("An owlboard", "种番茄", "An owl")] == [
        "home-lab",
        "园艺",
        "ai",
    ]
    workspace.settings_file.write_text('language = "en"\n[push.a]\nurl = "x"\ncategories = "Home Lab"')
    words = type(workspace)(workspace.home).translator()
    assert list(map(words.category, ("home-lab", "园艺", "ai"))) == ["Home Lab", "花园", "AI"]
