// The pages are drawn on the server. These modules send their forms to the JSON API, and swap in the new page.

import "./completion.js";
import "./forms.js";
import "./keys.js";
import "./news.js";
import "./pictures.js";
import "./search.js";
