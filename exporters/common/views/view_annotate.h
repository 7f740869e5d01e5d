// Annotated source and code as documents, which keep their own copies of all texts but the profile's.
#pragma once

#include "analysis/cost/annotate.h"
#include "analysis/cost/annotate_code.h"
#include "common/document.h"

// Shows `context` lines around each one that has cost.
void view_annotation(struct document *document, const struct selection *selection, const struct annotation *annotation,
					 size_t context);
void view_code_annotation(struct document *document, const struct selection *selection,
						  const struct code_annotation *annotation, struct sources *sources);
