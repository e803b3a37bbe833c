#pragma once

#include <cstddef>
#include <string>

/// Replaces each %XX in a URL with the byte that it stands for.
std::string decode(const char* text, std::size_t size);
