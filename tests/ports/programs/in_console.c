/* Runs the command line in LINE in a console of its own. It leaves the exit status and the screen in screen.txt. */
#include <stdio.h>
#include <windows.h>

static BOOL WINAPI stay(DWORD event) { return event == CTRL_C_EVENT; }

static DWORD run(wchar_t *line, DWORD flags)
{
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    DWORD status;
    if (!CreateProcessW(NULL, line, NULL, NULL, FALSE, flags, NULL, NULL, &startup, &child)) ExitProcess(1);
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    return status;
}

int main(int count, char **arguments)
{
    static wchar_t line[4096] = L"in_console inside";
    static char text[16384];
    (void)arguments;
    if (count == 1) return (int)run(line, CREATE_NO_WINDOW);

    /* Tests that run in the background inherit an ignored Ctrl-C. */
    SetConsoleCtrlHandler(NULL, FALSE);
    SetConsoleCtrlHandler(stay, TRUE);
    HANDLE screen = GetStdHandle(STD_OUTPUT_HANDLE);
    const COORD size = {400, 200};
    SetConsoleScreenBufferSize(screen, size);
    GetEnvironmentVariableW(L"LINE", line, ARRAYSIZE(line));
    const DWORD status = run(line, 0);
    FILE *file = fopen("screen.txt", "wb");
    fprintf(file, "%#lx\n", status);
    for (COORD row = {0, 0}; row.Y < size.Y; row.Y++) {
        DWORD length = 0;
        ReadConsoleOutputCharacterW(screen, line, size.X, row, &length);
        while (length > 0 && line[length - 1] == L' ') length--;
        const int bytes = WideCharToMultiByte(CP_UTF8, 0, line, length, text, sizeof text, NULL, NULL);
        if (bytes > 0) fprintf(file, "%.*s\n", bytes, text);
    }
    return fclose(file);
}
