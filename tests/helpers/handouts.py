"""Files as word processors and scanners write them, for the tests of documents."""

import io

from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate

HANDOUT = [
    [
        "# Organisation",
        "Le cours a lieu le mardi matin dans l’amphithéâtre Cauchy. Les travaux pratiques se font par binômes, sur les "
        "machines de la salle B204, et chaque binôme rend un compte rendu à la fin de la séance.",
        "La bibliothèque prête des ordinateurs portables aux étudiants qui n’en ont pas. Le prêt dure un semestre.",
    ],
    [
        "# Évaluation",
        "L’examen final compte pour 60 % de la note. Il dure deux heures, et les calculatrices sont interdites.",
        "# Le cache",
        "Le cache conserve les clés et les valeurs des jetons déjà lus. Sa taille grandit avec la longueur du texte.",
    ],
]


def pdf_bytes(pages=HANDOUT, **options):
    """A paragraph that starts with "# " is a heading. Each page has a running head and a number."""

    def margins(canvas, document):
        canvas.drawString(72, 810, "Université de Nulle Part")
        canvas.drawString(290, 30, str(document.page))

    styles, story, file = getSampleStyleSheet(), [], io.BytesIO()
    for paragraphs in pages:
        story += [
            Paragraph(text.removeprefix("# "), styles["Heading2" if text.startswith("# ") else "BodyText"])
            for text in paragraphs
        ]
        story.append(PageBreak())
    SimpleDocTemplate(file, **options).build(story, onFirstPage=margins, onLaterPages=margins)
    return file.getvalue()
