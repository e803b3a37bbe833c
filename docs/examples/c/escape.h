#pragma once
#include <stddef.h>

int sum_escapes(const unsigned char* text, size_t size);
