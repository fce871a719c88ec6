// What every page loads. Each module attaches itself to the elements that it names.

import "./copy.js";
import "./detail.js";
import "./dialog.js";
import "./filters.js";
import "./graph/view.js";
import "./live.js";
import "./menu.js";
import "./sends.js";
import "./tenant.js";
import "./time.js";
