"""`summary`, `draw` and the profiler."""

import json
import shutil
from xml.etree import ElementTree

import pytest

import rushlight as rl
from rushlight import nn
from rushlight.profiler import profile, record_function, schedule

AWKWARD = 'a"b\\N <i>&amp;</i>\n} -> x'


def test_summary_counts_without_touching_the_model():
    net = nn.Sequential(nn.Conv2d(4, 6, 3, groups=2), nn.BatchNorm2d(6), nn.ConvTranspose2d(6, 2, 2, 2), nn.Flatten())
    net[0].requires_grad_(False)
    found = rl.summary(net, rl.ones(5, 4, 8, 8))
    assert [layer.output_shapes for layer in found.layers[1::2]] == [[(5, 6, 6, 6)], [(5, 2, 12, 12)]]
    assert [layer.operations for layer in found.layers[1:]] == [5 * 6 * 36 * 18, 0, 5 * 6 * 36 * 8, 0]
    assert (found.parameters, found.trainable) == (114 + 12 + 50, 62)
    assert net[1].num_batches_tracked == 0 and not net[0].weight.is_meta and not net[0]._forward_hooks


def test_summary_counts_attention_and_recurrence():
    attention = rl.summary(nn.TransformerEncoderLayer(8, 2, 16, batch_first=True), rl.ones(3, 5, 8))
    assert attention.operations == 15 * 8 * (4 * 8 + 2 * 16) + 2 * 15 * 5 * 8
    assert rl.summary(nn.LSTM(3, 4), rl.ones(7, 2, 3)).operations == 14 * 16 * (3 + 4)


def test_draw_shows_each_step_once():
    weight = rl.ones(2, requires_grad=True)
    source = rl.draw((weight * weight).sum(), {"w": weight}).source
    assert source.count("label=") == 3 and source.count("2 -> 1;") == 2 and '"w\\n[2]"' in source


@pytest.mark.skipif(shutil.which("dot") is None, reason="needs Graphviz")
def test_names_stay_text_in_a_drawing():
    weight = rl.ones(2, requires_grad=True)
    picture = ElementTree.fromstring(rl.draw(weight.exp(), {AWKWARD: weight})._repr_svg_())
    assert AWKWARD.replace("\n", "\\n") in [each.text for each in picture.iter("{http://www.w3.org/2000/svg}text")]


def test_a_profile_nests_blocks_and_sees_the_backward_pass(tmp_path):
    x = rl.ones(4, 8, requires_grad=True)
    with profile(record_shapes=True, profile_memory=True) as found:
        with record_function(AWKWARD):
            y = x.tanh().t()
        y.sum().backward()
        rl.add(x.detach(), 1, out=rl.empty(0))
    block, tanh, transpose = found.events()[:3]
    assert (tanh.input_shapes, tanh.cpu_memory_usage, block.cpu_memory_usage) == ([[4, 8]], 128, 128)
    inside = tanh.cpu_time_total + transpose.cpu_time_total
    assert block.self_cpu_time_total == pytest.approx(block.cpu_time_total - inside)
    assert "tanh_backward" in found.key_averages().table(sort_by="self_cpu_time_total")
    found.export_chrome_trace(tmp_path / "trace.json")
    assert json.loads((tmp_path / "trace.json").read_text())["traceEvents"][0]["name"] == AWKWARD


def test_a_schedule_records_only_its_active_steps():
    stretches = []
    plan = schedule(wait=1, warmup=1, active=2, repeat=2)
    with profile(
        schedule=plan, on_trace_ready=lambda found: stretches.append([e.name for e in found.events()])
    ) as found:
        for step in range(12):
            with record_function(str(step)):
                pass
            found.step()
    assert stretches == [["2", "3"], ["6", "7"]]


def test_a_profile_counts_flops_under_pytorchs_names_and_notes_callers(tmp_path):
    model = rl.nn.Sequential(rl.nn.Conv2d(2, 3, 3), rl.nn.Flatten(), rl.nn.Linear(12, 5))
    with profile(with_flops=True, with_stack=True, with_modules=True) as found:
        model(rl.ones(7, 2, 4, 4))
    flops = {each.key: each.flops for each in found.key_averages() if each.flops}
    assert flops == {"aten::conv2d": 2 * 7 * 12 * 18, "aten::addmm": 2 * 7 * 12 * 5}
    last = found.events()[-1]
    assert last.stack[0].startswith(__file__) and last.module_hierarchy == "Sequential.Linear"
    assert "test_inspection.py" in found.key_averages(group_by_stack_n=1).table(max_src_column_width=200)
    found.export_stacks(tmp_path / "stacks")
    assert ";aten::addmm " in (tmp_path / "stacks").read_text()
