import pytest

from project import command_project

collect_ignore = ["projects"]


@pytest.fixture
def guarded_command(tmp_path):
    """A project, the finding of its fixed bug, and the commit that has both."""
    project = command_project(tmp_path)
    finding = project.save("tool", "one bad line")
    project.write("fixed", "")
    return project, finding, project.commit()
