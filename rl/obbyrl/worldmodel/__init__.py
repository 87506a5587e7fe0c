"""Plan2Explore (Sekar et al., 2020): explore with no reward, then learn tasks in imagination."""
