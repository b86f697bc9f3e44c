pub(crate) use crate::curate::chore;
