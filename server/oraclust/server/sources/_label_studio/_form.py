"""What annotators see, and what their choices amount to."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

from oraclust.errors import InvalidInput
from oraclust.wire import Value

from .._reports import Answer, Pending, Rejected, Report
from .._showing import Shown
from ._api import Annotation, Project, Task

PAIR_CHOICES: Mapping[str, Value] = {"Same": True, "Different": False}


@dataclass(frozen=True)
class Form:
    """A page with the `columns` of one item, or of a `pair`, and one set of `choices`."""

    columns: Sequence[str]
    images: Sequence[str]
    choices: Mapping[str, Value]
    votes: int
    pair: bool = False

    def __post_init__(self) -> None:
        if any("$" in choice for choice in self.choices):
            raise InvalidInput("Label Studio takes a $ in a label for the start of a variable")
        if len(set(map(_variable, self.columns))) < len(self.columns):
            raise InvalidInput(f"Label Studio cannot tell the columns {self.columns} apart")

    def data(self, items: Sequence[Shown]) -> dict[str, str]:
        """Return a task's fields."""
        return {field: items[item][column] for field, (item, column) in self._fields().items()}

    def config(self) -> str:
        """Return the labelling configuration. It shows the fields as text, never as HTML."""
        view, fields = Element("View"), self._fields()
        for field, (_, column) in fields.items():
            SubElement(view, "Header", value=field.replace("_", " "), size="5")
            SubElement(
                view, "Image" if column in self.images else "Text", name=field, value=f"${field}"
            )
        target = {"name": "oraclust_answer", "toName": next(iter(fields))}
        choices = SubElement(view, "Choices", target, choice="single", required="true")
        for choice in self.choices:
            SubElement(choices, "Choice", value=choice)
        return tostring(view, encoding="unicode")

    def control(self, project: Project) -> str:
        """Return the name of the project's choices. Raise `Rejected` unless it fits this form."""
        name = f"the project {project.title!r}"
        if project.maximum_annotations < self.votes:
            raise Rejected(
                f"{name} collects {project.maximum_annotations} annotations of a task, but votes "
                f"is {self.votes}"
            )
        for control, tag in (project.parsed_label_config or {}).items():
            if tag["type"] == "Choices" and set(tag["labels"]) == self.choices.keys():
                if lacking := {part["value"] for part in tag["inputs"]} - self._fields().keys():
                    raise Rejected(f"{name} shows ${min(lacking)}, not {[*self._fields()]}")
                return control
        raise Rejected(
            f"{name} has no Choices with just {[*self.choices]!r:.200}. Change it, or use another"
        )

    def report(self, tasks: Sequence[Task], control: str) -> Report:
        """Return the choice with the most votes. A tie, or nothing but skips, is "cannot say"."""
        annotations = [annotation for task in tasks for annotation in task.annotations]
        if len(annotations) < self.votes:
            return Pending()
        ranked = Counter(filter(None, (_vote(a, control) for a in annotations))).most_common(2)
        leaders = [choice for choice, votes in ranked if votes == ranked[0][1]]
        value = self.choices.get(leaders[0], leaders[0]) if len(leaders) == 1 else None
        users = sorted({f"user {annotation.user}" for annotation in annotations})
        return Answer(value, f"task {tasks[0].id}", ", ".join(users))

    def _fields(self) -> dict[str, tuple[int, str]]:
        prefixes = ["first_", "second_"] if self.pair else [""]
        return {
            prefix + _variable(column): (item, column)
            for item, prefix in enumerate(prefixes)
            for column in self.columns
        }


def _variable(column: str) -> str:
    return re.sub(r"\W", "_", column, flags=re.ASCII)


def _vote(annotation: Annotation, control: str) -> str | None:
    for part in [] if annotation.was_cancelled else annotation.result or []:
        match part:
            case {"from_name": name, "value": {"choices": list(choices)}} if name == control:
                return " and ".join(map(str, choices))  # several are no label, and so are refused
    return None
