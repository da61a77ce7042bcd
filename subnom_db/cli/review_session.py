"""One sitting at the review screen: keys in, verdicts out."""

import signal
from contextlib import nullcontext, suppress

from rich.console import Console

from ..api.review import verdicts as api
from ..model.errors import InputError
from ..model.text import counted
from ..model.verdicts import Answer, Review
from ..store.connection import Store
from ..store.queries import find_query
from .keyboard import Keyboard
from .review_screen import screen_lines
from .terminal import note
from .verdict import print_review

_ANSWERS: dict[str, Answer] = {
    "y": "yes",
    "yes": "yes",
    "n": "no",
    "no": "no",
    "s": "unsure",
    "?": "unsure",
    "unsure": "unsure",
}
# More than is shown, so that a block that comes up from below has a known move.
_TRACKED = 200
_SHOWN_AT_END = 10


class Sitting:
    def __init__(self, store: Store, query: str, reviewer: str) -> None:
        self.store, self.query, self.reviewer = store, query, reviewer
        self.review = self.before = api.review(store, query, reviewer=reviewer, top=_TRACKED)
        self.examples = " + ".join(example.label for example in find_query(store, query).examples)
        self.status = (
            f"Resuming after {counted(self.review.answers, 'answer')}." if self.review.answers else ""
        )
        self.note = ""
        self.keyboard, self.console = Keyboard(), Console(stderr=True, highlight=False)

    def run(self, output_format: str) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # Here Ctrl-C means quit.
        full_screen = self.keyboard.interactive and self.console.is_terminal
        screen = self.console.screen(hide_cursor=False) if full_screen else nullcontext()
        with suppress(EOFError, KeyboardInterrupt), self.keyboard.listening(), screen:
            while (key := self._ask()) not in ("q", "quit"):
                try:
                    self._act(key)
                except InputError as error:
                    if not self.keyboard.interactive:
                        raise
                    self.status, self.note = str(error), ""
        final = api.review(self.store, self.query, reviewer=self.reviewer, top=_SHOWN_AT_END, wait=True)
        print_review(final, output_format)
        note(f"{counted(final.answers, 'answer')} saved. `subnom review {self.query}` carries on.")
        if any(place.confirmed for place in final.top):
            note("Add --use-confirmed to search again with what you confirmed as examples.")

    def _act(self, key: str) -> None:
        question = self.review.question
        if key in ("u", "undo"):
            self._show(api.undo(self.store, self.query, reviewer=self.reviewer, top=_TRACKED, wait=True))
        elif question is None or not key:
            return
        elif key in _ANSWERS:
            self._answer(question.target, _ANSWERS[key], block=question.vertex is None)
        elif key == "b" and question.block is not None:
            self.status = "Is the whole block a match? y yes, n no, any other key goes back."
            if (answer := _ANSWERS.get(self._ask())) in ("yes", "no"):
                self._answer(question.block, answer, block=True)
            else:
                self.status = ""
        elif key in ("t", "note"):
            self.console.print("Note: ", end="")
            self.note = self.keyboard.line()
            self.status = f"Your next answer will carry the note: {self.note}" if self.note else ""
        else:
            raise InputError(f"{key[:20]!r} is none of the keys y, n, s, b, t, u and q.")

    def _answer(self, target: str, answer: Answer, *, block: bool) -> None:
        question = self.review.question
        self._show(
            api.verdict(
                self.store,
                self.query,
                target,
                answer,
                block=block,
                partner=question.partner.vertex if question and question.partner else None,
                reviewer=self.reviewer,
                note=self.note,
                top=_TRACKED,
                wait=not self.keyboard.interactive,
            )
        )
        self.note = ""

    def _show(self, review: Review) -> None:
        self.before, self.review = self.review, review
        if (verdict := review.verdict) is not None:
            subject = verdict.vertex or verdict.block
            self.status = (
                f"Undid your answer on {subject}." if verdict.undoes else f"{subject}: {verdict.answer}."
            )
            was, now = (
                next((place.rank for place in each.top if place.name == (verdict.block or subject)), None)
                for each in (self.before, review)
            )
            if was and now and was != now:
                self.status += f" Rank {was} → {now}."

    def _ask(self) -> str:
        heading = f"Like {self.examples} · {counted(self.review.answers, 'answer')} · {self.reviewer}"
        if self.console.is_alt_screen:
            self.console.clear()
        for line in screen_lines(self.review, self.before, heading, self.status, *self.console.size):
            self.console.print(line, no_wrap=True, overflow="ellipsis")
        return self.keyboard.key()
