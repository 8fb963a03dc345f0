from datetime import timedelta


def loan_event(book_id, member_id, today):
    due = today + timedelta(days=21)
    return {"book_id": book_id, "member_id": member_id, "due_date": due.isoformat()}
