import io
import os
import tarfile
import zipfile


def tar_file(members, folder, ending):
    path = os.path.join(os.path.dirname(folder), "bundle" + ending)
    with tarfile.open(path, "w:gz" if ending.endswith("gz") else "w") as archive:
        for name, *link in members:
            member = tarfile.TarInfo(name)
            if link:
                member.type, member.linkname = tarfile.SYMTYPE if link[0] == "symlink" else tarfile.LNKTYPE, link[1]
            else:
                member.size = 4
            archive.addfile(member, io.BytesIO(b"text"))
    return path


def zip_file(members, folder):
    path = os.path.join(os.path.dirname(folder), "bundle.zip")
    with zipfile.ZipFile(path, "w") as archive:
        for name in sorted({member[0] for member in members if len(member) == 1}):
            archive.writestr(zipfile.ZipInfo(name), "text")
    return path


def outcome(send, value, root):
    folder = lay_out(root)
    with working_in(folder):
        seen = settled(attempt(send, value, folder), root)
    return f"{seen.split()[0]}, leaving {list(files_in(root, 'work'))}"
