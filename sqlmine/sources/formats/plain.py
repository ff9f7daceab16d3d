from sqlmine.sources.formats.fimi import open_fimi


def open_plain(texts, files, options, workspace):  # type: ignore[no-untyped-def]
    from sqlmine.errors import InputError

    if files.format not in ("fimi", "text"):
        raise InputError(f"{files.label}: this format cannot be read yet.")
    return open_fimi(texts, files.label, workspace.threads)
