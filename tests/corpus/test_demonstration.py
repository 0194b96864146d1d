import json


def test_kolibri_messages_hold_no_template_and_no_repeated_line(prepare):
    first = {"Quiz.title": "Start", "Quiz.count": "{n, plural, one {quiz} other {quizzes}}", "Quiz.help": "Ask\nStart"}
    files = {"en/a.json": json.dumps(first), "en/b.json": json.dumps({"Lesson.go": "Start", "Quiz.end": "Finish"})}
    files["hi/a.json"] = json.dumps({"Quiz.title": "Start"})
    documents = prepare(files, path="{lang}/*.json", format="kolibri").documents()
    assert list(documents) == [("en", "Lesson", "Start"), ("en", "Quiz", "Finish"), ("hi", "Quiz", "Start")]
