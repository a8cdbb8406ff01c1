from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from edge.vision.choice import best_regions, to_pixels, trim
from edge.vision.tree import LENGTH, STRENGTH, region_tree
from edge.vision.watershed import basins

quick = settings(derandomize=True, deadline=None, max_examples=40)


@st.composite
def boundaries(draw, longest=12):
    rng = np.random.default_rng(draw(st.integers(0, 9999)))
    shape = draw(st.integers(1, longest)), draw(st.integers(1, longest))
    return (rng.random(shape) * (rng.random(shape) > draw(st.sampled_from([0, 0.3])))).astype("f")


def borders(regions, boundary):
    found = defaultdict(list)
    for a, b in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        strengths = np.maximum(boundary[a], boundary[b])
        for p, q, strength in zip(regions[a].flat, regions[b].flat, strengths.flat, strict=True):
            if p != q:
                found[frozenset((p, q))].append(strength)
    return found


@quick
@given(boundaries())
def test_basins_are_connected_and_numbered_without_gaps(boundary):
    cells, count = basins(boundary)
    assert np.unique(cells).tolist() == list(range(count))
    assert all(ndimage.label(cells == k)[1] == 1 for k in range(count))


def test_a_ridge_parts_two_pools():
    boundary = np.zeros((6, 9), np.float32)
    boundary[:, 3:6] = 0.3, 0.9, 0.4
    cells, count = basins(boundary)
    assert count == 2
    assert (cells[:, :4] == cells[0, 0]).all() and (cells[:, 5:] == cells[0, -1]).all()


@quick
@given(boundaries())
def test_each_merge_removes_the_weakest_border_left(boundary):
    tree = region_tree(*basins(boundary), boundary)
    regions = tree.cells.copy()
    for node, pair in enumerate(tree.children, tree.leaves):
        left = borders(regions, boundary)
        weakest = min(np.mean(strengths) for strengths in left.values())
        assert np.mean(left[frozenset(pair)]) == pytest.approx(weakest, abs=1e-5)
        regions[np.isin(regions, pair)] = node
        around = [
            s for ends, all_s in borders(regions, boundary).items() if node in ends for s in all_s
        ]
        assert tree.outline[node, [LENGTH, STRENGTH]] == pytest.approx(
            [len(around), sum(around)], abs=1e-3
        )
    assert len(np.unique(regions)) == 1


@quick
@given(boundaries(longest=6), st.integers(0, 999))
def test_the_choice_is_the_best_of_all_disjoint_sets(boundary, seed):
    tree = region_tree(*basins(boundary), boundary)
    members = [frozenset([leaf]) for leaf in range(tree.leaves)]
    for a, b in tree.children:
        members.append(members[a] | members[b])
    worth = np.random.default_rng(seed).normal(size=len(members))

    def totals(node):
        below = [0]
        if node >= tree.leaves:
            a, b = map(totals, tree.children[node - tree.leaves])
            below = [x + y for x in a for y in b]
        return [worth[node], *below]

    fragment = best_regions(tree.children, worth)
    chosen = [frozenset(np.flatnonzero(fragment == k + 1)) for k in range(fragment.max())]
    assert sum(worth[members.index(c)] for c in chosen) == pytest.approx(
        max(totals(len(members) - 1))
    )


def test_doubling_keeps_straight_edges_and_cuts_corners():
    cells = np.zeros((4, 4), np.int32)
    cells[1:3, 1:3] = 7
    labels = to_pixels(cells, 7, 8)
    assert labels.shape == (7, 8)
    assert (labels[2:6, 2:6] > 0).sum(1).tolist() == [2, 4, 4, 2] and (labels > 0).sum() == 12


def test_trimming_takes_fines_from_a_rim_and_leaves_no_hole():
    cells = np.pad(np.ones((7, 7), np.int32), 1)
    fines = np.zeros(cells.shape, np.bool_)
    fines[1:3, 4] = fines[5, 4] = True
    trim(cells, np.zeros_like(fines), fines)
    assert cells[1:8, 4].tolist() == [0, 0, 1, 1, 1, 1, 1] and cells.sum() == 47


def test_a_fragment_chosen_although_unlike_rock_loses_only_its_gaps():
    cells = np.pad(np.ones((5, 5), np.int32), 1)
    gap = np.zeros(cells.shape, np.bool_)
    gap[1] = True
    trim(cells, gap, np.ones_like(gap))
    assert not cells[1].any() and cells.sum() == 20
