"""The page's catalogues, and what is made of them."""

import re

import pytest

from gateway.base.translation import BLANK, LANGUAGES, LOCALES, language_for, translator_for
from gateway.operator.page.render import TEMPLATES, environment
from tests import make_catalogue, reports


def messages(catalogue):
    return {(message.context, message.id) for message in catalogue if message.id}


def blanks(forms):
    return set(re.findall(r"{\w+}", "".join(forms)))


@pytest.fixture(params=make_catalogue.FILES, ids=lambda file: f"{file.parents[1].name}-{file.stem}")
def file(request):
    return request.param


@pytest.fixture
def catalogue(file):
    return make_catalogue.read(file)


def test_no_message_is_missing_or_stale(catalogue, file):
    assert messages(catalogue) == messages(make_catalogue.updated(catalogue, file)), "run `make catalogue`"


def test_every_message_is_translated_with_the_same_blanks(catalogue):
    for message in catalogue:
        forms = message.string if message.pluralizable else [message.string]
        assert all(forms) and not message.fuzzy, message.id
        assert blanks(forms) == blanks(message.id), message.id


def test_every_alert_has_a_text_that_the_catalogue_can_find():
    untraced = {name: lines for name, it in reports.modules().items() if (lines := it.untraced_alerts())}
    assert not untraced, "write the text as a literal that tests/reports.py can follow"


def test_sentences_are_found_through_variables_conditions_and_functions():
    source = """
ADVICE = "Look at it."
def _why(is_late):
    return "it came too late" if is_late else "nobody asked for it"
def _tell(alerts, what):
    alerts.report("odd", f"{what} {ADVICE}")
def check(alerts, agent):
    logger.info("Only the console sees this.")
    _tell(alerts, f"A call of {agent.name} was dropped, since {_why(True)}.")
"""
    assert reports.Module("pipeline/odd.py", source).reports() == {
        "A call of {name} was dropped, since it came too late. Look at it.",
        "A call of {name} was dropped, since nobody asked for it. Look at it.",
    }


def test_a_refusal_is_found_in_a_table_and_a_default_word_is_spelled_out():
    source = """
_CLOSED = {1: (Code.REJECTED, "It was declined.")}
def closed(state, pin):
    code, detail = _CLOSED[state]
    yield Refusal(code, detail)
    yield Refusal(code, f"Paused are {', '.join(pin.classes) or 'all'} calls.")
"""
    assert reports.Module("pipeline/odd.py", source).reports() == {
        "It was declined.",
        "Paused are all calls.",
        "Paused are {classes} calls.",
    }


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_report_is_recognised_once_its_blanks_are_filled(language):
    translator, catalogue = translator_for(language), make_catalogue.read(LOCALES / f"{language}.po")
    for message in (each for each in catalogue if each.context == "report"):
        filled = {name: f"x{number}" for number, name in enumerate(BLANK.findall(message.id))}
        assert translator.report(message.id.format_map(filled)) == message.string.format_map(filled)


def test_an_update_restores_a_missing_message_and_drops_those_that_nothing_uses(catalogue, file):
    expected = messages(make_catalogue.updated(catalogue, file))
    catalogue.delete("Sign out")
    catalogue.delete("It did not run.", "report")
    for context in (None, "label", "alert", "report"):
        catalogue.add("The policy was eaten by {animal}.", "x", context=context)
    assert messages(make_catalogue.updated(catalogue, file)) == expected


@pytest.mark.parametrize(
    ("header", "language"),
    [
        ("", "en"),
        ("fr", "en"),
        ("JA", "ja"),
        ("en-GB,ja;q=0.9", "en"),
        ("fr, ja-JP;q=0.8, en;q=0.5", "ja"),
        ("../ja,*;;,", "en"),
    ],
)
def test_the_first_language_that_we_have_is_chosen(header, language):
    assert language_for(header) == language


@pytest.mark.parametrize(
    ("language", "attempts", "shown"),
    [("en", 1, "asked once"), ("en", 2, "asked 2 times"), ("ja", 1, "要求 1 回"), ("ja", 2, "要求 2 回")],
)
def test_plurals_follow_the_language(language, attempts, shown):
    template = environment(language).get_template("approval_tries.html")
    assert f">{shown}<" in template.render(card={"attempts": attempts})


@pytest.mark.parametrize("language", ["en", *LANGUAGES])
@pytest.mark.parametrize(
    "expression",
    [
        '_("Seen by {name}").format(name=text)',
        'ngettext("asked once", "asked {n} times", 2).format(n=text)',
        "text | label",
        "text | alert_title",
        "text | report",
        '("The database is failing: " ~ text) | report',
    ],
)
def test_text_in_a_translation_stays_text(language, expression):
    shown = environment(language).from_string("{{ " + expression + " }}").render(text='<b x="{0}%s">\u202e')
    assert "&lt;b x=&#34;{0}%s&#34;&gt;<mark>U+202E</mark>" in shown


def test_no_template_uses_the_trans_tag_whose_values_would_go_unmarked():
    assert not [file.name for file in TEMPLATES.iterdir() if re.search(r"{%\W*trans\b", file.read_text())]


@pytest.mark.parametrize(
    ("english", "japanese"),
    [
        ("The call was sent, but its reply was lost.", "呼び出しは送信されましたが、応答が失われました。"),
        (
            "This billing action needs the operator's approval.",
            "この操作（課金）にはオペレーターの承認が必要です。",
        ),
        (
            "bot asks to run: mail POST /a. The agent reported it (ap_1)",
            "bot が実行を求めています：mail POST /a. The agent reported it（ap_1）",
        ),
        (
            "The log fails verification: gateway-1.jsonl:7: this line is not a record.",
            "ログの検証に失敗しました：gateway-1.jsonl:7: この行は記録ではありません",
        ),
        ("Billing is for people, since they pay.", "Billing is for people, since they pay."),
        (
            "The operator has paused outbound, billing calls until further notice.",
            "オペレーターが呼び出し（外部送信, 課金）を当面禁止しています。",
        ),
        (
            "The inbox of agent channel is overflowing (h1).",
            "エージェント channel の保留が上限を超えています（h1）。",
        ),
        ("3 cut in flight", "3 件を切断しました"),
        ("The agent reported it. Our own rule.", "エージェントが報告しました。Our own rule."),
        (
            "bot: it wrote the user's turn itself: “{0}. The agent reported it.”",
            "bot: ユーザーの発言を自作しました: “{0}. The agent reported it.”",
        ),
        (
            "The database is failing: {error}\nNo such file. Really.",
            "データベースに障害があります：{error}\nNo such file. Really.",
        ),
        (
            "This replica is out of touch with the others, so nothing was changed. Ask another.",
            "このレプリカは他のレプリカと連絡が取れないため、何も変更していません。別のレプリカで操作してください。",
        ),
    ],
)
def test_a_report_is_translated_but_what_it_quotes_is_not(english, japanese):
    assert translator_for("ja").report(english) == japanese
