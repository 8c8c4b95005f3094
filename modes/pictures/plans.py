"""A plan as a storyboard: one panel for each move."""

import textwrap

import numpy as np
from matplotlib.figure import Figure

from modes.pictures.bodies import draw_bodies
from modes.pictures.scene import ARROW, Setting
from modes.pictures.sheet import GREEN, Sheet, house_style
from modes.pictures.sketch import Sketch
from modes.pictures.stage import FORCE, Stage
from modes.planning.plan import Work
from modes.planning.report import headline
from modes.planning.results import Plan
from modes.text import figure
from wrench.scene import BodyState
from wrench.vectors import lift

MAX_PANELS = 12


@house_style()
def storyboard(plan: Plan) -> Figure:
    work: Work = plan._work
    task, script = work.task, work.script
    setting = Setting(work.case or task.case)
    body = setting.bodies[task.body]
    names = [one.name for one in setting.scene.bodies]
    fingers = [names.index(name) for name in task.fingers] if script else []
    fixed = [one for i, one in enumerate(setting.bodies) if i != task.body and i not in fingers]
    poses = [beat.sample.pose for beat in script.beats] if script else [work.closest or task.start]
    reached = np.concatenate([body.at(pose).points for pose in (task.start, *poses, task.goal)])
    margin = (2 * task.radius + 0.15 * task.size) * (np.arange(3) < task.dimension)
    extent = np.array([*(reached - margin), *(reached + margin)])
    stages = plan.stages[:MAX_PANELS]
    more = f" The first {MAX_PANELS} are shown." * (len(plan.stages) > MAX_PANELS)
    sheet = Sheet(max(1, len(stages)), plan.title, headline(plan) + more, captions=bool(stages))

    def panel(heading: str, caption: str, past: list[BodyState], now: list[Sketch]) -> Stage:
        stage = Stage(sheet, sheet.panel(heading, caption), extent, setting.view, 0.08)
        draw_bodies(stage, [body.at(pose) for pose in past], faint=True, near=extent)
        draw_bodies(stage, fixed + now, near=extent)
        stage.mark(task.goal.position, "*", "goal", markerfacecolor=GREEN, markersize=12)
        return stage

    if not stages or not script:
        stage = panel(
            "The closest pose reached" * (not plan.found),
            "",
            [task.start, task.goal],
            [body.at(poses[0])],
        )
        stage.ruler()
        stage.finish()
        return sheet.finish()
    for number, move in enumerate(stages, 1):
        beats = script.beats[move.first : move.last]
        middle, step = beats[len(beats) // 2], plan.steps[move.first + len(beats) // 2]
        on = [
            setting.bodies[i].at(BodyState(lift(centre)))
            for i, centre, site in zip(fingers, middle.key.centres, middle.grip, strict=True)
            if site >= 0
        ]
        ends = [beats[0].sample.pose, script.beats[move.last].sample.pose]
        stage = panel(
            f"{number}. Mode {step.mode}",
            textwrap.fill(move.text.capitalize()[0] + move.text[1:] + ".", 62),
            ends,
            [body.at(middle.sample.pose), *on],
        )
        largest = max(float(np.linalg.norm(contact.force)) for contact in step.contacts) or 1.0
        for contact in step.contacts:
            if (size := float(np.linalg.norm(contact.force))) > 0.02 * largest:
                arrow = np.multiply(contact.force, 1.2 * ARROW * task.size / largest)
                stage.arrow(
                    lift(contact.point),
                    lift(arrow),
                    FORCE,
                    f"{figure(size, 2)} N" * (len(step.contacts) < 5),
                )
        stage.ruler()
        stage.finish()
    return sheet.finish()
