"""GC logs in G1's format with pauses of known length, for what no real JVM could be made to write in time."""
import random


def pause_line(end, gc_id, milliseconds, name="Young (Normal) (G1 Evacuation Pause)", after=20):
    return f"[{end:.3f}s][info][gc] GC({gc_id}) Pause {name} {after + 40}M->{after}M(256M) {milliseconds:.3f}ms\n"


def write_log(path, pauses):
    """`pauses` are the arguments of pause_line()."""
    with path.open("w") as log:
        log.write("[0.005s][info][gc] Using G1\n")
        log.writelines(pause_line(*pause) for pause in pauses)
    return path


def write_million_pauses(path):
    """One each second, of 1 to 20 ms but for ten. Returns those ten as (GC id, milliseconds), longest first."""
    chance = random.Random(1)
    worst = dict(zip(chance.sample(range(1_000_000), 10), range(901, 400, -55)))
    write_log(path, ((gc_id + 1, gc_id, worst.get(gc_id) or chance.uniform(1, 20)) for gc_id in range(1_000_000)))
    return list(worst.items())
