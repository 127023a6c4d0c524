"""What an audit adds when its data is a release of other data."""

from dataclasses import replace

from reticent.auditing.context import AuditContext
from reticent.metrics.usefulness import Usefulness, usefulness_kept
from reticent.progress import stage


def usefulness(context: AuditContext) -> Usefulness:
    with stage("Measuring usefulness"):
        kept = usefulness_kept(context.release, context.settings.seed)
    if not context.release.unchanged:
        context.notes.append(
            "Usefulness may be flattered: whoever made the release could see the ratings that it "
            "is scored on. Holding ratings out before making the release avoids that."
        )
    if kept.sampled:
        context.note_sample("Usefulness", kept.users, len(context.source.users))
    return replace(kept, rmse=None) if context.data.scale.implicit else kept


def release_notes(context: AuditContext) -> list[str]:
    release = context.release
    notes = []
    if release.unchanged:
        notes.append("The release holds the same ratings as its source. It hides none of them.")
    if release.keeps_ids(context.data.users):
        notes.append(
            "The release keeps the source's user ids. Whoever knows an id needs no attack."
        )
    if strangers := int((release.owners < 0).sum()):
        notes.append(f"{strangers:,} of the release's users match nobody in the source.")
    if absent := int((release.longest_records < 0).sum()):
        notes.append(f"{absent:,} of the source's users are not in the release.")
    return notes
