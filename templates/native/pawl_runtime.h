// What the fork server shares with the code that it runs.
#pragma once

struct PawlRun {
  const char* test;      // Suite.Name
  const char* detector;  // The one to try out after the test has passed.
  int target_calls;
  int passed;
  int failed;
  int skipped;
  int detector_fired;
  int returned;
  int busy;  // Inside the target or a test, where calling exit() is a failure.
};

// Null unless this process was forked by the server.
extern "C" PawlRun* pawl_run;

// Commits the fault that the detector is there to catch. Returning means that it did not.
extern "C" void pawl_provoke(const char* detector);

// Calls `provoke` in a fork, and notes in pawl_run whether that was caught.
extern "C" void pawl_try_detector(void (*provoke)(const char* detector));
