#pragma once

#include "dialect/ops/OpSupport.h"

#define GET_OP_CLASSES
#include "dialect/ops/Layers.h.inc"
