import json


def test_kolibri_messages_are_parallel_and_hold_no_template_and_no_repeated_line(prepare):
    messages = {
        "Lesson.go": ("Start", "Shuru"),
        "Quiz.count": ("Quizzes", "{n, plural, one {prashn} other {prashnon}}"),
        "Quiz.end": ("Finish", "Samapt"),
        "Quiz.help": ("Ask\nStart", "Puchho\nChalo"),
        "Quiz.lines": ("One\nTwo", "Ek do"),
        "Quiz.title": ("Begin", "Shuru"),
    }
    english, hindi = ({key: texts[place] for key, texts in messages.items()} for place in (0, 1))
    files = {
        "en/a.json": json.dumps(english),
        "en/b.json": json.dumps({"Only.here": "Alone"}),
        "hi/a.json": json.dumps(hindi),
    }
    assert list(prepare(files, path="{lang}/*.json", format="kolibri").documents()) == [
        ("en", "Lesson", "Start"),
        ("en", "Quiz", "Finish"),
        ("hi", "Lesson", "Shuru"),
        ("hi", "Quiz", "Samapt"),
    ]
