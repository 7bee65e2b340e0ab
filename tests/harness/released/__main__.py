"""Writes tests/released/v1 with the released programs. `make record-release` runs it."""

from samcli.yamlhelper import yaml_parse

from harness.paths import released
from harness.released import interface, tour
from harness.released.recording import Recording, save_json
from harness.released.story import Story
from harness.released.world import empty_world

# The fake's message ids follow from its seed, and a restored world, at 0, must not repeat them.
SEED = 1


def main() -> None:
    with empty_world(released, SEED) as world:
        story = Story(world)
        story.play()
        Recording.of(story).save()

    save_json("flags", interface.of_command_line(released("dlo")))
    save_json("template", interface.of_template(yaml_parse(released("template.yaml").read_text())))
    for name, describe in [("functions", tour.of_functions), ("commands", tour.of_commands)]:
        with Recording.load().restored(released) as world:
            save_json(name, describe(world))


main()
