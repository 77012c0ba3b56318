"""Plan first: a plan in prose, which the person discusses and accepts before anything is changed."""

INSTRUCTION = (
    "Plan first: change nothing now. Look at the code as far as you must, then answer() with a plan in Markdown: a "
    "line or two on the approach and its choices, then one numbered list of steps. Each step is one change that can "
    "be reviewed alone, with its tests, and names its files. Running checks is no step. If the user comments on an "
    "earlier plan, answer with the whole plan as it now stands."
)
STEPWISE = (
    "The TODOs are the steps of a plan that the user accepted. Do only the first open one now, and close_todo() it "
    "in the plan that does it. If the step before broke a check, mend that first, in a plan of its own."
)


def steps(plan: str) -> list[str]:
    """The items of the plan's longest list. A numbered one outranks bullets."""
    from markdown_it import MarkdownIt  # slow to import, and few runs need it here

    lines, lists = plan.replace("\r\n", "\n").split("\n"), list[tuple[bool, list[str]]]()
    for token in MarkdownIt().parse(plan):
        if token.level == 0 and token.type in ("ordered_list_open", "bullet_list_open"):
            is_numbered = token.type == "ordered_list_open"
            # A list that goes on from a number above 1 was only interrupted, as by a block of code.
            if not (is_numbered and token.attrGet("start") and lists):
                lists.append((is_numbered, []))
        elif token.level == 1 and token.type == "list_item_open" and token.map:
            item = "\n".join(lines[token.map[0] : token.map[1]])
            lists[-1][1].append(item.partition(token.markup)[2].strip())
    _, items = max(lists, key=lambda each: (each[0], len(each[1])), default=(False, []))
    return [item for item in items if item]
