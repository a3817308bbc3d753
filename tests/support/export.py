"""Constructed Confluence XML exports. Subjects are written "ann", "group:staff" or "anonymous"."""

import itertools
import zipfile


class Export:
    def __init__(self, produced="2026-01-01 00:00:00", whole=True):
        self.produced = produced
        self.whole = whole
        self.objects = []
        self.files = {}
        self._ids = itertools.count(900_000)

    def add(self, kind, id=None, collections=None, **properties):
        """A tuple is a reference: (class, id)."""
        id = id or next(self._ids)
        parts = [f'<id name="id">{id}</id>']
        for name, value in properties.items():
            if isinstance(value, tuple):
                parts.append(f'<property name="{name}" class="{value[0]}"><id name="id">{value[1]}</id></property>')
            elif value is not None:
                parts.append(f'<property name="{name}"><![CDATA[{str(value).replace("]]", "]] ")}]]></property>')
        for name, members in (collections or {}).items():
            elements = "".join(f'<element><id name="id">{member}</id></element>' for member in members)
            parts.append(f'<collection name="{name}">{elements}</collection>')
        self.objects.append(f'<object class="{kind}">{"".join(parts)}</object>')
        return id

    def user(self, name, email=None, active=True):
        self.add("ConfluenceUserImpl", f"key-{name}", name=name, lowerName=name.lower())
        self.add("InternalUser", f"u-{name}", name=name, emailAddress=email, active=str(active).lower())
        return self

    def staff(self, *names):
        for name in names:
            self.user(name, f"{name}@acme.example")
        return self

    def group(self, name, *members):
        self.add("InternalGroup", f"g-{name}", name=name, active="true")
        for member in members:
            if member.startswith("group:"):
                link = {"groupMember": ("InternalGroup", f"g-{member[6:]}")}
            else:
                link = {"userMember": ("InternalUser", f"u-{member}")}
            self.add("HibernateMembership", parentGroup=("InternalGroup", f"g-{name}"), **link)
        return self

    def space(self, key, *viewers, **properties):
        self.add("Space", f"s-{key}", key=key, **properties)
        for viewer in viewers:
            self.add("SpacePermission", space=("Space", f"s-{key}"), type="VIEWSPACE", **_subject(viewer, "group"))
        return self

    def page(self, id, title, text="", *, space="DOC", parent=None, view=None, edit=None, kind="Page", **properties):
        properties = {"contentStatus": "current", "lastModificationDate": "2025-06-01 09:00:00.000"} | properties
        parent = parent and ("Page", parent)
        self.add(kind, id, title=title, space=("Space", f"s-{space}"), parent=parent, **properties)
        self.add("BodyContent", body=f"<p>{text}</p>", content=(kind, id), bodyType=2)
        for type, subjects in (("View", view), ("Edit", edit)):
            if subjects is not None:
                owner = ("ContentPermissionSet", self.add("ContentPermissionSet", type=type, owningContent=(kind, id)))
                for subject in subjects:
                    self.add("ContentPermission", type=type, owningSet=owner, **_subject(subject, "groupName"))
        return self

    def comment(self, page, text, **properties):
        id = self.add("Comment", containerContent=("Page", page), **({"contentStatus": "current"} | properties))
        self.add("BodyContent", body=f"<p>{text}</p>", content=("Comment", id), bodyType=2)
        return self

    def attach(self, page, name, content, **properties):
        id = self.add("Attachment", title=name, version=2, containerContent=("Page", page), **properties)
        if content is not None:
            self.files |= {f"attachments/{page}/{id}/1": "stale", f"attachments/{page}/{id}/2": content}
        return self

    def xml(self):
        head = f'<?xml version="1.0" encoding="UTF-8"?>\n<hibernate-generic datetime="{self.produced}">'
        return "\n".join([head, *self.objects, "</hibernate-generic>"])

    def save(self, path, top=""):
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(f"{top}entities.xml", self.xml())
            for name, content in self.files.items():
                archive.writestr(top + name, content)
            archive.writestr(f"{top}exportDescriptor.properties", f"exportType={'all' if self.whole else 'space'}\n")
        return path


def _subject(subject, group_property):
    if subject.startswith("group:"):
        return {group_property: subject[6:]}
    return {} if subject == "anonymous" else {"userSubject": ("ConfluenceUserImpl", f"key-{subject}")}
