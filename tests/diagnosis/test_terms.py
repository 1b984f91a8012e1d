import pytest

from gateway.diagnosis.matching import script_of, terms


def test_a_korean_word_is_the_same_term_whatever_particle_follows_it():
    assert terms("파일을 삭제해 주세요")[:2] == terms("파일은 삭제했습니다") == ["파일", "삭제"]


@pytest.mark.parametrize(
    ("text", "script"),
    [
        ("Send the invoice to 佐藤 before the end of the week", "alphabet"),
        ("README を更新して", "japanese"),
        ("请更新 README", "chinese"),
        ("README 고쳐 줘", "korean"),
    ],
)
def test_a_text_has_the_script_of_its_own_words_and_not_of_the_names_in_it(text, script):
    assert script_of(text) == script
