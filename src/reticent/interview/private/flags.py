"""Why each argument of training is safe under --epsilon. One that is not listed is refused."""

from dataclasses import fields

from reticent.errors import ReticentError
from reticent.interview.settings import Settings
from reticent.options import flag

PAID = frozenset({"attributes", "include_guests", "half_life", "min_lift"})
"""They choose what is measured with noise."""

PUBLIC = frozenset({"available", "sensitive", "category_column", "variant_column", "item_vectors"})
"""They are about items, and are taken to say nothing of any user."""

POST_PROCESSING = frozenset(
    {"method", "questions", "per_screen", "answers", "loss", "min_group", "seed"}
    | {"stop_early", "protect", "max_auc"}
)
"""They shape the interviewer, which learns from synthetic users alone."""

OPERATOR = frozenset({"epsilon", "delta", "ledger", "budget", "delta_budget", "holdout"})
"""They set the guarantee, or give figures that stay out of the model."""

REFUSED = {
    "user_vectors": "each vector is one user's data, which the private summary does not cover",
    "interviews": "the people who shared them are not covered by the private summary",
}
_NEED_EPSILON = ("delta", "ledger", "budget", "delta_budget", "include_guests")


def check_private_flags(settings: Settings) -> None:
    for field in fields(settings):
        name = field.name
        value = getattr(settings, name)
        if value is None or (field.default is not None and value == field.default):
            continue
        if settings.epsilon is None:
            if name in _NEED_EPSILON:  # it would pass for a guarantee
                raise ReticentError(f"{flag(name)} does nothing without --epsilon. Give that too.")
        elif name not in PAID | PUBLIC | POST_PROCESSING | OPERATOR:
            reason = REFUSED.get(name, "its effect on privacy has not been accounted for")
            raise ReticentError(
                f"{flag(name)} can't be used with --epsilon: {reason}. Leave it out."
            )
