#pragma once

namespace pawl {

/// Turns SIGINT, SIGTERM and SIGHUP into a flag that every wait and loop polls.
void catch_interrupts();
bool interrupted();
void throw_if_interrupted();

}  // namespace pawl
