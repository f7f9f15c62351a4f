"""The smallest PDF that PDFium reads."""


def pdf(*texts, title="", made=""):
    """A page for each text."""
    pages = "".join(
        f"{3 + 2 * n} 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents {4 + 2 * n} 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        f"{4 + 2 * n} 0 obj<</Length {len(text) + 27}>>stream\nBT /F 9 Tf 9 9 Td ({text}) Tj ET\nendstream endobj\n"
        for n, text in enumerate(texts)
    )
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(texts)))
    top = f"1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[{kids}]/Count {len(texts)}>>endobj\n"
    info = f"99 0 obj<</Title({title})/CreationDate({made})>>endobj\n"
    return f"%PDF-1.4\n{top}{pages}{info}trailer<</Root 1 0 R/Info 99 0 R>>\n%%EOF"
