void pass(int mutex);
void visit_holding(int mutex, int lock);
void rest_holding(int mutex);
void cross(int first, int second);
void join_visitor(int lock);
void join_passer_holding(int mutex);
