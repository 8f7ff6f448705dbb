@echo off
rem Installs browser-crawler into .venv\ beside this file, then runs it. docs\install.md is the manual.
rem
rem   .\install.cmd demo              crawl sample sites; needs no network once installed
rem   .\install.cmd crawl             any arguments go to bc
rem   .\install.cmd test [ARGUMENTS]  run the tests; the arguments go to pytest
rem
rem This is a batch file because PowerShell's default execution policy refuses .ps1 files.
setlocal DisableDelayedExpansion

call :find_python
if defined BC_STARTER goto run
echo install: No Python was found. About to install Python 3.13 for this user with winget. 1>&2
winget install --exact --id Python.Python.3.13 --scope user --source winget 1>&2
call :find_python
if defined BC_STARTER goto run
echo install: Install Python 3.13 from python.org or the Microsoft Store, and run this again. 1>&2
exit /b 1

:run
%BC_STARTER% "%~dp0install.py" %*
exit /b %errorlevel%

rem Each is tried, since the python.exe of a new Windows only points to the Store.
rem The full path is for a Python that winget has added and this window's PATH lacks.
:find_python
set "BC_STARTER="
if defined PYTHON call :try "%PYTHON%"
call :try py -3
call :try python
call :try "%LOCALAPPDATA%\Programs\Python\Python313\python.exe"
call :try uv run --quiet --no-project --python 3.13 python
exit /b

:try
if defined BC_STARTER exit /b
%* -c "import sys; assert sys.hexversion >= 0x3080000" <nul >nul 2>&1 || exit /b
set BC_STARTER=%*
exit /b
