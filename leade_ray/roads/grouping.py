"""Connected components."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

Item = TypeVar("Item", bound=Hashable)


def components(items: Iterable[Item], pairs: Iterable[tuple[Item, Item]]) -> list[list[Item]]:
    """The items, grouped where pairs join them, in their own order. Pairs may pass through other things."""
    parents: dict[Item, Item] = {}

    def root(item: Item) -> Item:
        while (parent := parents.get(item, item)) != item:
            parents[item] = parents.get(parent, parent)
            item = parent
        return item

    for one, other in pairs:
        parents[root(other)] = root(one)
    groups: dict[Item, list[Item]] = {}
    for item in items:
        groups.setdefault(root(item), []).append(item)
    return list(groups.values())
