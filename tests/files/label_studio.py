"""Small Label Studio objects."""


def result(value, question="pet"):
    return {"from_name": question, "to_name": "text", "value": value}


def annotation(number, user, choice=None, **fields):
    return {
        "id": number,
        "task": 1,
        "completed_by": user,
        "result": [] if choice is None else [result({"choices": [choice]})],
        "created_at": f"2024-01-01T00:00:{number:02}Z",
        **fields,
    }


def hook(action, **fields):
    return {
        "action": action,
        "project": {"id": 3, "token": "s3cret", "task_data_password": "s3cret"},
        **fields,
    }
