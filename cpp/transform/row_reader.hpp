#pragma once

#include "inputs/row_reader.hpp"
