/**
 * @file
 * The release. The file format and the database schema have versions of their own.
 */
#pragma once

#define XTR_VERSION "0.1.0"
