"""A stand-in for the page, which talks to a session directly and keeps what it is told."""

import base64
import io
import json

import numpy as np
import pandas as pd

from glassnet.playground.session import Session

AWKWARD = 'a"""b\\'


def trials(rows=40):
    random = np.random.default_rng(0)
    load, other = random.uniform(100, 900, rows), random.normal(size=rows)
    grade = np.array(["a", "b'", "c"])[(load // 300).astype(int)]
    frame = pd.DataFrame({"load": load, AWKWARD: other, "heat": 5e3 + load * other, "grade": grade})
    frame["site"], frame["code"] = random.choice(["north", "south"], rows), 1 + load // 300
    frame.loc[3, "load"] = np.nan
    return frame.to_csv(index=False).encode()


def workbook(**sheets):
    with pd.ExcelWriter(book := io.BytesIO(), engine="xlsxwriter") as writer:
        for name, columns in sheets.items():
            pd.DataFrame(columns).to_excel(writer, sheet_name=name, index=False)
    return book.getvalue()


class Client:
    def __init__(self, address="data=circle&hidden=3"):
        self.session, self.state = Session(), {"selection": {}}
        self.curves = []
        self.do("open", address=address)

    def __getattr__(self, part):
        return self.state[part]

    @property
    def frame(self):
        return self.frames[self.selection["racer"]]

    def ask(self, kind, select=(), gesture=None, content=None, **fields):
        selection = self.selection | dict(select)
        request = {"action": {"type": kind, **fields}, "selection": selection, "gesture": gesture}
        message = json.dumps(request)
        if content is not None:
            message = message.encode() + b"\n" + content
        reply = json.loads(self.session.answer(message))
        self.state["fit"] = reply.get("fit", self.state.get("fit"))
        if "frames" in reply:
            self.curves = [
                [*old[: frame.pop("curve_kept")], *frame.pop("curve")]
                for old, frame in zip([*self.curves, [], []], reply["frames"], strict=False)
            ]
            self.state |= reply
        return reply

    def do(self, kind, **fields):
        reply = self.ask(kind, **fields)
        assert "error" not in reply, reply["error"]
        return reply

    def change(self, **changes):
        return self.do("change", changes=changes)

    def upload(self, content, name="trials.csv"):
        return self.ask("upload", name=name, content=content)

    def train(self, until, at_a_time=1_000_000):
        while not all(frame["ending"] or frame["epoch"] >= until for frame in self.frames):
            self.do("train", epochs=at_a_time, until=until)
        return self.frame

    def download(self, suffix, fitted=False):
        reply = self.do("download", format=suffix, fitted=fitted)
        return base64.b64decode(reply["download"]["content"])

    def everything(self):
        """The whole state, as a page that has just connected is told it."""
        self.session.reconnect()
        reply = self.do("inspect")
        return {part: reply[part] for part in ("settings", "table", "data", "frames")}, self.curves
