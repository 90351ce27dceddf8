"""How genes get their regions for gene-TF matrices. The settings read this, so it imports nothing."""


def matrix_mode(chosen: str | None, has_elements: bool, has_links: bool) -> str:
    if not has_elements:
        return "promoter"
    if chosen:
        return chosen
    return "links" if has_links else "window"
