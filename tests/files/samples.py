"""Small files of each format, made afresh."""

import base64
import io
import json
import zipfile

import openpyxl
import pptx

from tests.support import eventually

SENTENCE = "Mira keeps bees in Tartu."


def pdf(text=SENTENCE, trailer=""):
    stream = f"BT /F1 12 Tf 72 720 Td ({text}) Tj ET" if text else "0 0 100 100 re f"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R "
        "/Resources << /Font << /F1 5 0 R >> >> >>",
        f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    body, table = "%PDF-1.4\n", "xref\n0 6\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{table}trailer\n<< /Size 6 /Root 1 0 R {trailer} >>\nstartxref\n{len(body)}\n%%EOF\n".encode()


def encrypted_pdf():
    lock = f"<< /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>"
    return pdf(trailer=f"/Encrypt {lock} /ID [<00> <00>]")


def docx(text=SENTENCE):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "word/document.xml",
            '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
            f"<w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body></w:document>",
        )
    return buffer.getvalue()


def slides():
    deck, buffer = pptx.Presentation(), io.BytesIO()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = SENTENCE
    deck.save(buffer)
    return buffer.getvalue()


def workbook(*rows):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(buffer)
    return buffer.getvalue()


def every_format():
    return {
        "a.pdf": pdf(),
        "a.docx": docx(),
        "a.pptx": slides(),
        "a.xlsx": workbook(["who", "note"], ["Mira", SENTENCE]),
        "a.html": f"<style>p {{}}</style><p>{SENTENCE}</p>".encode(),
        "a.csv": f"who,note\nMira,{SENTENCE}\n".encode(),
        "a.md": f"# Bees\n\n{SENTENCE}\n".encode(),
        "A.TXT": SENTENCE.encode("utf-16"),
    }


def block(kind, data, media_type, **fields):
    source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(data).decode()}
    return {"type": kind, "source": source, **fields}


def upload(api, files, *described, status=200):
    request = json.dumps({"files_metadata": described} if described else {})
    parts = [("files", each) for each in files.items()]
    response = api.http.post(api.path + "/files/retain", files=parts, data={"request": request})
    assert response.status_code == status, response.text
    return response.json()


def outcome(api, queued):
    (operation_id,) = queued["operation_ids"]
    eventually(lambda: api.status(operation_id) not in ("pending", "processing"))
    return api.get(f"/operations/{operation_id}")
