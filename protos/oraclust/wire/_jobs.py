"""A recovery's options and guarantee, to and from messages."""

from typing import Any

from oraclust.errors import InvalidInput
from oraclust.recovery import (
    ArmOptions,
    ArmResult,
    Assumption,
    Boxes,
    HullMargin,
    MetricMargin,
    Options,
    Result,
    SphericalMargin,
    whole_number,
)
from oraclust.v1 import job_pb2 as pb
from oraclust.v1 import oracle_pb2

_MARGINS: dict[str, Any] = {
    "hull_margin": HullMargin,
    "metric_margin": MetricMargin,
    "spherical_margin": SphericalMargin,
}
_PLAIN = ("max_error", "confidence", "batch_size", "target_rounds")


def encode_spec(options: Options | ArmOptions, seed: int | None) -> pb.JobSpec:
    """Return a job's message, or raise `InvalidInput` for what only a caller's process can run."""
    seed = whole_number("seed", seed)
    if isinstance(options, ArmOptions):
        return pb.JobSpec(cluster_arms=pb.ClusterArmsSpec(**vars(options)), seed=seed)
    fields = {name: getattr(options, name) for name in _PLAIN} | _assumption_fields(options.assume)
    spec = pb.RecoverSpec(**fields, skip_check=options.max_error is None)
    if options.model is not None or repr(_assumption(spec)) != repr(options.assume):
        raise InvalidInput(
            "a hosted job takes no model, and no assumption but boxes or a plain hull, spherical "
            "or metric margin. Use run.recover for any other."
        )
    return pb.JobSpec(recover=spec, seed=seed)


def decode_spec(spec: pb.JobSpec) -> tuple[Options | ArmOptions, int | None]:
    """Return a job's options and seed, or raise `InvalidInput`."""
    seed = whole_number("seed", spec.seed) if spec.HasField("seed") else None
    if spec.HasField("cluster_arms"):
        given = {field.name: value for field, value in spec.cluster_arms.ListFields()}
        return ArmOptions(**{"k": 0, "sigma": 0, **given}), seed
    if not spec.HasField("recover"):
        raise InvalidInput("a job's spec must have recover or cluster_arms")
    given = {f.name: value for f, value in spec.recover.ListFields() if f.name in _PLAIN}
    if spec.recover.skip_check and given.setdefault("max_error", None) is not None:
        raise InvalidInput("skip_check skips max_error: give one of them")
    return Options(_assumption(spec.recover), **given), seed


def encode_guarantee(result: Result | ArmResult) -> oracle_pb2.Guarantee:
    """Return what a result claims."""
    claim = result.guarantee
    message = oracle_pb2.Guarantee(max_error=claim.max_error, confidence=claim.confidence)
    if isinstance(result, ArmResult):
        message.assumption = result.guarantee.assumption
    else:
        message.assumption = repr(claim.assumption) if claim.assumption else ""
        message.unlabelled = result.guarantee.unlabelled
    return message


def _assumption_fields(assume: Any) -> dict[str, Any]:
    fields = {name: assume.gamma for name, kind in _MARGINS.items() if type(assume) is kind}
    if isinstance(assume, MetricMargin) and isinstance(assume.metric, str):
        fields["metric"] = assume.metric
    return {"boxes": True} if isinstance(assume, Boxes) else fields


def _assumption(spec: pb.RecoverSpec) -> Assumption | None:
    name = spec.WhichOneof("assumption")
    if spec.metric and name != "metric_margin":
        raise InvalidInput("metric goes only with metric_margin")
    if name not in _MARGINS:
        return Boxes() if spec.boxes else None
    margin: Assumption = _MARGINS[name](getattr(spec, name), *filter(None, [spec.metric]))
    return margin
