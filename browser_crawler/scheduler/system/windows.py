"""A task in Windows Task Scheduler. It is given as XML, the only way to set its battery and missed-run rules."""

import codecs
import os
import subprocess
import tempfile
from pathlib import Path
from xml.sax.saxutils import escape

from browser_crawler.errors import UsageError
from browser_crawler.scheduler.system.entry import ScheduleEntry, run_tool, run_tool_checked

PROGRAM = "schtasks"

# A repetition with no Duration goes on for ever. A start at a past midnight puts the ticks on the hour.
_TASK = """\
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>browser-crawler: do what is due in {home}</Description>
  </RegistrationInfo>
  <Triggers>
    <TimeTrigger>
      <Repetition>
        <Interval>PT{minutes}M</Interval>
      </Repetition>
      <StartBoundary>2025-01-01T00:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Principals>
    <Principal id="Author">
      <LogonType>InteractiveToken</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
    <ExecutionTimeLimit>PT6H</ExecutionTimeLimit>
  </Settings>
  <Actions Context="Author">
    <Exec>
      <Command>{command}</Command>
      <Arguments>{arguments}</Arguments>
    </Exec>
  </Actions>
</Task>
"""


def text(entry: ScheduleEntry) -> str:
    command = subprocess.list2cmdline([entry.python.with_name("pythonw.exe")])  # It opens no console window.
    arguments = subprocess.list2cmdline(entry.arguments)
    # The scheduler fills these in, and has no way to escape them.
    for pattern in ("$(Arg", *(f"%{name}%" for name in os.environ)):
        if pattern.lower() in f"{command} {arguments}".lower():
            raise UsageError(f"Task Scheduler would replace {pattern} in the path. Rename that folder.")
    home = escape(str(entry.home))
    return _TASK.format(home=home, minutes=entry.minutes, command=escape(command), arguments=escape(arguments))


def install(entry: ScheduleEntry) -> list[str]:
    document = f'<?xml version="1.0" encoding="UTF-16"?>\n{text(entry)}'
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "task.xml"
        file.write_bytes(codecs.BOM_UTF16_LE + document.encode("utf-16-le"))  # The only Unicode that schtasks reads.
        run_tool_checked(PROGRAM, "/Create", "/F", "/TN", entry.name, "/XML", str(file))
    return ["The task runs while you are logged on, also when the screen is locked."]


def state(name: str) -> str | None:
    """Tell whether the task exists, by the exit status alone: the tool's words are in the system's language."""
    return None if run_tool(PROGRAM, "/Query", "/TN", name).returncode else "registered"


def remove(name: str) -> None:
    run_tool_checked(PROGRAM, "/Delete", "/F", "/TN", name)
